import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters

from journal.mcp.paging import MAX_REPLY_CHARS
from tests import harm
from tests.agents.others import writers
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
        assert len(tools) == 7 and all(tool.annotations.read_only_hint for tool in tools)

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


def test_an_outline_is_one_small_call_and_pages_on_request(transcript, journal):
    for number in range(120):
        transcript.prompt(f"handle case {number} " + "word " * 99).edit(f"/x/app/{number}.py")
        transcript.reply("It is handled in the usual way. " * 30)
    journal.ingest(transcript)

    async def conversation(client, ask):
        outline = await ask("outline", session_id="last")
        assert len(json.dumps(outline)) < 6000 and "8 of 120 requests" in outline["condensed"]
        assert outline["files"][-1] == "and 116 more" and outline["ended"]
        read = await ask("read_session", session_id="0", start=outline["steps"][-1]["position"])
        assert read["entries"][0]["text"].startswith("handle case 119")

        steps, offset = [], 0
        while offset is not None:
            page = await ask("outline", session_id="0", full=True, offset=offset)
            steps, offset = steps + page["steps"], page["next_offset"]
        assert [step["request"].split()[2] for step in steps] == list(map(str, range(120)))

    talk(journal, conversation)


def test_the_agent_is_a_filter_and_is_named(journal, transcript):
    journal.ingest(transcript.chat("a wombat"))
    wanted = writers.Pi().chat("a wombat")
    writers.read(journal, wanted)

    async def conversation(client, ask):
        found = (await ask("search", query="wombat", agent="pi"))["results"]
        found += (await ask("recent_sessions", agent="pi"))["sessions"]
        assert [(one["session_id"], one["agent"]) for one in found] == [(wanted.id, "pi")] * 2

    talk(journal, conversation)


def test_the_filters_and_ids_in_digests(new, journal, tmp_path, monkeypatch):
    (project := tmp_path / "here").mkdir()
    wanted = new(cwd=project, gitBranch="fix/a", at="2026-04-01T10:00:00Z").chat("a wombat")
    wanted.edit(project / "a.py").prompt("[Request interrupted by user]")
    journal.ingest(wanted, new().chat("a wombat").edit("/x/app/a.py").reply())
    journal.ok("tag", wanted.id, "zoo")
    monkeypatch.chdir(project)

    async def conversation(client, ask):
        for given in ({"here": True}, {"branch": "fix/*"}, {"tag": "zoo"}, {"since": "2026-04"}):
            found = (await ask("search", query="wombat", **given))["results"]
            found += (await ask("recent_sessions", **given))["sessions"]
            assert [one["session_id"] for one in found] == [wanted.id] * 2
        assert (await ask("blame", path="a.py", until="2026-02"))["sessions"] == []
        (left,) = (await ask("recent_sessions", unfinished=True))["sessions"]
        assert left["reasons"][0].startswith("Interrupted")
        for brief in (False, True):
            assert wanted.id[:8] in str((await ask("digest", when="2026-04", brief=brief))["lines"])

        refused = await client.call_tool("search", {"query": "wombat", "projekt": "app"})
        assert refused.is_error and "no argument projekt" in refused.content[0].text

    talk(journal, conversation)


def test_blame_repeats_no_request_and_says_what_is_left(transcript, journal):
    for number in range(12):
        transcript.prompt(f"handle case {number}").edit("/x/app/a.py").edit("/x/app/a.py")
    journal.ingest(transcript)

    async def conversation(client, ask):
        (found,) = (await ask("blame", path="a.py"))["sessions"]
        assert (found["calls"], found["left_out"]) == (
            24,
            "8 earlier calls. skip_latest=8 gives more.",
        )
        (rest,) = (await ask("blame", path="a.py", skip_latest=8))["sessions"]
        touches = rest["touches"] + found["touches"]
        assert [(one["prompt"], one["lines_added"]) for one in touches] == [
            (f"handle case {number}", 4) for number in range(12)
        ]
        assert "left_out" not in rest

    talk(journal, conversation)


def test_reading_only_the_words_or_the_end(transcript, journal):
    journal.ingest(
        transcript.prompt("one").bash("ls", "a.py").thinking("hm").reply("two").prompt("three")
    )

    async def conversation(client, ask):
        async def texts(**given):
            page = await ask("read_session", session_id="0", **given)
            return [entry["text"] for entry in page["entries"]], page["next_start"]

        assert await texts(limit=2) == (["one", "a.py"], 3)
        assert await texts(limit=2, no_tools=True, no_thinking=True) == (["one", "two"], 5)
        assert await texts(tail=2) == (["two", "three"], None)

    talk(journal, conversation)


def test_without_the_extra_the_remedy_is_named(journal, monkeypatch):
    monkeypatch.delitem(sys.modules, "journal.mcp")
    monkeypatch.setitem(sys.modules, "mcp.server.mcpserver", None)

    assert "'.[mcp]'" in journal.refuses("mcp")


def test_blame_commands_and_fixes(new, repo, journal):
    code = "".join(f"the_total_of_line_{number} = {number}\n" for number in range(300))
    writer = new(cwd=repo.path).chat("add up the totals").bash("make", "no wombat", is_error=True)
    repo.write(writer.reply("One line each:"), "a.py", code).bash("make").bash(f"echo {code}")
    sha = repo.put("a.py", f"{code}by_hand = True\n").commit("Add totals")
    journal.ingest(writer)

    async def conversation(client, ask):
        commit = await ask("blame", commit="HEAD", project="shop")
        assert commit["sessions"][0]["evidence"][0]["text"] == "wrote 300 of its 301 lines"
        lines = await ask("blame", path=f"{repo / 'a.py'}:299-400")
        assert lines["sessions"][0]["touches"][0]["reasoning"].endswith("One line each:")
        assert lines["lines_with_no_known_edit"][0]["lines"] == [[301, 301]]
        assert "has only 301 lines" in lines["notices"][0]
        assert len((await ask("blame", path=str(repo.path), edits=True))["sessions"]) == 1
        assert (await client.call_tool("blame", {})).is_error

        first = await ask("commands", limit=1)
        assert first["commands"][0]["is_cut"] and first["next_offset"] == 1
        assert (await ask("commands", offset=1))["commands"][0]["worked"] == 1
        (hit,) = (await ask("search", query="wombat"))["results"][0]["hits"]
        assert hit["failure"]["fix"]["steps"] == ["edit a.py +300 -0"]
        outline = await ask("outline", session_id=writer.id)
        assert outline["landed_in"] == [f"{sha[:7]} Add totals"]
        assert any(sha[:7] in line for line in (await ask("digest", when="2026-03-02"))["lines"])

    talk(journal, conversation)
