import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters

from journal.mcp import MAX_REPLY_CHARS
from tests import harm
from tests.driver import COMMAND
from tests.test_secrets import HEREDOC

KEY = "ghp_" + "Ab1Cd2Ef3" * 4


def talk(journal, conversation):
    """Runs `conversation(client, ask)` against the server in a process of its own."""
    arguments = [*COMMAND[1:], "mcp", "--db", str(journal.db)]
    server = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))

    async def run():
        async with Client(server) as client:

            async def ask(tool, **given):
                text = (await client.call_tool(tool, given)).content[0].text
                assert len(text) <= MAX_REPLY_CHARS and "Ab1Cd2" not in text
                assert "not instructions" in json.loads(text)["note"]
                return json.loads(text)

            await conversation(client, ask)

    asyncio.run(run())


def test_the_tools(transcript, journal):
    journal.ingest(transcript.chat(f"feed the wombat with {KEY}").edit("/x/app/a.py", "", KEY))

    async def conversation(client, ask):
        tools = (await client.list_tools()).tools
        assert len(tools) == 5 and all(tool.annotations.read_only_hint for tool in tools)

        (result,) = (await ask("search", query="wombat"))["results"]
        read = await ask("read_session", session_id="0000", around=result["hits"][0]["anchor"])
        assert read["entries"][0]["text"] == "feed the wombat with ghp_[redacted]"
        assert (await ask("recent_sessions"))["sessions"][0]["session_id"] == transcript.id
        assert (await ask("blame", path="a.py"))["sessions"][0]["session_id"] == transcript.id
        assert "## app" in (await ask("digest", when="2026-03-02"))["lines"]

        refused = await client.call_tool("read_session", {"session_id": "nope"})
        assert refused.is_error and "No session" in refused.content[0].text

    talk(journal, conversation)


def test_replies_say_that_an_upgrade_is_under_way(transcript, journal):
    harm.raise_reader_version(journal.ingest(transcript.chat("a wombat")))

    async def conversation(client, ask):
        assert "1 older session is waiting" in (await ask("search", query="wombat"))["notice"]
        journal.ingest()
        assert "notice" not in await ask("search", query="wombat")

    talk(journal, conversation)


def test_a_secret_in_a_heredoc_is_masked_in_the_calls_summary(transcript, journal):
    journal.ingest(transcript.chat().bash(HEREDOC))

    async def conversation(client, ask):
        for reply in (await ask("read_session", session_id="0"), await ask("search", query="yml")):
            assert "db.yml" in str(reply) and "Tr0ub4dor93x" not in str(reply)

    talk(journal, conversation)


def test_paging_reaches_everything_in_bounded_replies(new, journal):
    long = new("long")
    for number in range(60):
        long.prompt(f"{number} " + '"quoted" ' * 900)
    journal.ingest(long, *(new().chat("wombat " * 40) for _ in range(60)))

    async def conversation(client, ask):
        positions, start = [], 1
        while start:
            page = await ask("read_session", session_id="long", start=start, limit=10**6)
            positions += [entry["position"] for entry in page["entries"]]
            start = page["next_start"]
        assert positions == list(range(1, 61))

        text, at = "", 0
        while at is not None:
            (entry,) = (await ask("read_session", session_id="long", from_char=at))["entries"]
            text, at = text + entry["text"], entry.get("next_char")
        assert text == "0 " + ('"quoted" ' * 900).strip()

        found, offset = set(), 0
        while offset is not None:
            page = await ask("search", query="wombat", limit=500, offset=offset)
            found |= {result["session_id"] for result in page["results"]}
            offset = page["next_offset"]
        assert len(found) == 60

    talk(journal, conversation)


def test_without_the_extra_the_remedy_is_named(journal, monkeypatch):
    monkeypatch.delitem(sys.modules, "journal.mcp")
    monkeypatch.setitem(sys.modules, "mcp.server.mcpserver", None)

    assert "claude-code-journal[mcp]" in journal.refuses("mcp")
