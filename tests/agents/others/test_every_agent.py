"""What holds for each of the other agents."""

import json
import os
import shutil
import signal

import pytest

import journal as api
from tests.agents.others.writers import (
    EVERY,
    Codex,
    Copilot,
    Cursor,
    Gemini,
    OpenCode,
    Pi,
    each,
    read,
    totals,
)
from tests.driver import posix_only, wait_until

VARIABLES = {
    Codex: ("CODEX_HOME", ""),
    Gemini: ("GEMINI_CLI_HOME", ".gemini"),
    OpenCode: ("XDG_DATA_HOME", "opencode"),
    Copilot: ("COPILOT_HOME", ""),
    Pi: ("PI_CODING_AGENT_DIR", ""),
    Cursor: ("CURSOR_CONFIG_DIR", ""),
}
LOGINS = {
    Codex: "auth.json .credentials.json config.toml shell_snapshots/a.sh history.jsonl",
    Gemini: "oauth_creds.json mcp-oauth-tokens.json settings.json .env tmp/app/.env",
    OpenCode: "auth.json mcp-auth.json opencode.json storage/session_share/ses_1.json",
    Copilot: "config.json mcp-config.json mcp-oauth-config/a.json mcp-secrets/a providers.json",
    Pi: "auth.json models.json",
    Cursor: "auth.json cli-config.json state.vscdb projects/x-app/mcp-auth.json",
}
COMMANDS = {
    Codex: "codex resume {}",
    Gemini: "gemini --resume {}",
    OpenCode: "opencode --session {}",
    Copilot: "copilot --resume={}",
    Pi: "pi --session {}",
    Cursor: "cursor-agent --resume {}",
}
TOKEN = "planted-login-token"


# Sources ------------------------------------------------------------------------------------------


@each()
def test_it_is_read_only_once_it_is_added(writer, journal, transcript):
    session = writer().chat().save()

    assert journal.ingest(transcript.chat()).listed() == [transcript.id]
    (noticed,) = journal.json("sources")["noticed"]
    assert (noticed["agent"], noticed["transcripts"]) == (writer.agent, 1)
    assert f"sources add {writer.agent}`" in journal.checks()["not read"]["remedy"]

    journal.ok("sources", "add", writer.agent)
    assert journal.ingest().listed("--agent", writer.agent) == [session.id]
    assert journal.json("ingest")["files_read"] == 0
    assert journal.json("sources")["noticed"] == []

    journal.ok("sources", "remove", writer.agent)
    writer(2).chat().save()
    assert len(journal.ingest().listed()) == 2


@each()
def test_its_variable_counts_when_it_is_added_and_not_after(writer, journal, home, monkeypatch):
    variable, below = VARIABLES[writer]
    session = writer(home=home / "elsewhere" / below).chat().save()
    writer(2).chat().save()
    with monkeypatch.context() as patch:
        patch.setenv(variable, str(home / "elsewhere"))
        journal.ok("sources", "add", "--all")

    assert journal.ingest().listed() == [session.id]


@each()
def test_a_folder_with_no_session_stays_its_agents(writer, journal, home, monkeypatch):
    variable, below = VARIABLES[writer]
    (home / "new" / below / "logs").mkdir(parents=True)
    for name in ("history.jsonl", "logs/secret.jsonl"):
        (home / "new" / below / name).write_text(json.dumps({"token": TOKEN}) + "\n")
    with monkeypatch.context() as patch:
        patch.setenv(variable, str(home / "new"))
        journal.ok("sources", "add", writer.agent)

    assert TOKEN.encode() not in journal.ingest().everything_held()
    assert journal.json("sources")["sources"][-1]["agent"] == writer.agent
    journal.ok("sources", "remove", writer.agent)


def test_adding_needs_an_agent_that_is_here(journal):
    assert ".codex does not exist" in journal.refuses("sources", "add", "codex")
    assert "The agents are" in journal.refuses("sources", "add", "codx")
    assert "--all" in journal.refuses("sources", "add")
    assert "No source of pi" in journal.refuses("sources", "remove", "pi")
    assert "No other agent" in journal.run("sources", "add", "--all").err


@each()
def test_one_file_can_be_read_alone(writer, journal):
    session = writer().chat().save()

    journal.ok("ingest", session.path)

    assert journal.listed() == [session.id]


def test_a_folder_inside_a_source_waits_until_it_is_named(journal, home):
    session = Codex(home=home / "backup/.codex").chat().save()

    assert "is Codex's" in journal.run("ingest", home / "backup").err
    assert journal.listed("--all") == []

    journal.ok("ingest", session.home)
    assert journal.run("ingest", "--quiet", home / "backup") == (0, "", "")
    assert journal.listed() == [session.id]
    assert journal.rows("SELECT * FROM problems") == []


@each()
@posix_only
def test_no_login_gets_into_the_journal(writer, journal):
    session = writer().chat().save()
    for name in LOGINS[writer].split():
        (session.home / name).parent.mkdir(parents=True, exist_ok=True)
        (session.home / name).write_text(json.dumps({"token": TOKEN}) + "\n")
    if writer is OpenCode:
        with session.connect() as db:
            for table in ("account", "control_account", "credential", "session_share"):
                db.execute(f"CREATE TABLE {table} AS SELECT '{TOKEN}' AS access_token")
    else:
        link = writer(2).path
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(session.home / LOGINS[writer].split()[0])

    read(journal, session)

    assert b"leak connections" in journal.everything_held()
    assert TOKEN.encode() not in journal.everything_held()
    assert "cannot be read on its own" in journal.refuses(
        "ingest", session.home / LOGINS[writer].split()[0]
    )


@each()
@posix_only
def test_watch_follows_it(writer, journal):
    session = writer().chat()
    read(journal, session)
    with journal.start("watch") as process:
        try:
            for word in ("alpha", "bravo"):
                session.prompt(word).save()
                wait_until(lambda word=word: journal.run("search", f'"{word}"').status == 0, 30)
        finally:
            process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.communicate(timeout=60)[1]


# Reading ------------------------------------------------------------------------------------------


@each()
def test_a_session_is_filed_titled_and_found(writer, journal):
    session = writer().chat().edit("/x/app/cart.py", "old line", "new line").reply("Done").finish()
    stored = read(journal, session).only_session()

    assert (stored.id, stored.agent, stored.project) == (session.id, writer.agent, "/x/app")
    assert (stored.title, stored.is_trivial) == ("Why does the basket leak connections?", 0)
    assert (stored.started_at[:16], stored.files_changed) == ("2026-03-02T10:00", 1)
    assert journal.prompts() == [stored.title, "Then mend it"]
    assert journal.found("leaking connection") == [session.id]
    assert "+new line" in journal.ok("show", session.own_id, "--full")
    assert "cart.py" in journal.ok("show", session.id, "--outline")
    assert "cart.py" in journal.ok("digest", "2026-03-02")
    for form in ("md", "html", "json"):
        assert "new line" in journal.ok("export", session.id, "--format", form)


@each(but=[Cursor])
def test_tokens_failures_and_commits(writer, journal):
    session = writer().prompt("Test it").run("make test", "Boom", code=2)
    session.edit("/x/app/a.py", "a", "b").run("make test", "Exit Code: 1 was expected")
    session.run("git commit -m 'Mend it'", "[main abc1234] Mend it").reply("Done").finish()
    read(journal, session)

    assert totals(journal) == (1, 4, 100, 50, 10)
    assert journal.json("stats")["totals"]["cost_usd"] > 0
    assert journal.column("SELECT is_error FROM tool_calls ORDER BY id") == [1, 0, 0, 0]
    assert journal.rows("SELECT sha, subject FROM commits") == [("abc1234", "Mend it")]
    (command,) = journal.json("commands", "make")
    assert (command["worked"], command["failed"]) == (1, 1)


@each(but=[Cursor])
@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)], ids=["origin", "fork"])
def test_a_fork_counts_once_whichever_comes_first(writer, journal, order):
    origin = writer(2).prompt("One").run("ls").reply("First").finish()
    fork = origin.fork(1).prompt("Two").reply("Second").finish()
    origin.prompt("Two").reply("Another second").finish()
    for session in [origin, fork][order]:
        read(journal, session)

    assert totals(journal) == (3, 1, 300, 150, 30)
    assert journal.column("SELECT DISTINCT session_id FROM messages WHERE is_copy") == [fork.id]
    assert journal.ok("export", fork.id).count("Copied from an earlier session") == 1
    assert "copied from" in journal.ok("show", fork.id)
    assert "copied from" not in journal.ok("show", origin.id)
    journal.ok("forget", origin.id, "--yes")
    assert totals(journal) == (2, 1, 200, 100, 20)


@each()
def test_blame_finds_the_request_behind_a_line(writer, journal, repo):
    repo.put("cart.py", "total = sum(prices)\n").commit("Add a cart", at="2026-03-01T09:00:00Z")
    line = "total = round(sum(prices), 2)"
    session = writer(cwd=repo.path).prompt("Round the total of the cart")
    read(journal, session.edit(repo / "cart.py", "total = sum(prices)", line).reply("Rounded"))
    sha = repo.put("cart.py", f"{line}\n").commit("Round it")

    for asked in (["cart.py"], ["cart.py:1"], ["--commit", sha]):
        printed = journal.ok("blame", *asked)
        assert "Round the total of the cart" in printed and session.id[:10] in printed


@each()
def test_an_unknown_record_is_archived_and_reported_once(writer, journal):
    session = writer().chat()
    session.lines.append(
        {"type": "hologram", "payload": {}, "time": {"created": 9e12}, "parts": []}
    )
    journal.ok("sources", "add", session.save().home)

    assert f"`{writer.agent}:hologram`" in journal.run("ingest").err
    assert journal.run("ingest", "--quiet") == (0, "", "")
    assert b"hologram" in journal.restored(session)


@each()
def test_what_is_cut_or_deleted_stays(writer, journal):
    session = writer().chat()
    size = session.size
    before = read(journal, session.prompt("And the last thing")).messages()

    session.save(size)
    assert journal.ingest().messages() == before
    session.delete()
    assert journal.ingest().only_session().source_missing
    journal.ok("ingest", "--rebuild")
    assert journal.messages() == before


# Several agents in one journal --------------------------------------------------------------------


def test_agents_are_told_apart(journal, transcript):
    assert "Claude Code" not in journal.ingest(transcript.chat()).ok("list")
    sessions = [writer().chat().finish() for writer in EVERY]
    read(journal, *sessions)

    listed = journal.ok("list")
    assert all(f"[{title}]" in listed for title in ("Claude Code", "Codex", "OpenCode", "pi"))
    rows = journal.json("stats", "--by", "agent")["rows"]
    assert {row["key"] for row in rows} == {"claude-code", *(one.agent for one in EVERY)}
    assert journal.listed("--agent", "Claude") == [transcript.id]
    assert journal.found("basket", "--agent", "pi") == [Pi().id]
    assert [one.id for one in api.open(journal.db).sessions(agent="codex")] == [Codex().id]
    assert "The agents are" in journal.refuses("list", "--agent", "nobody")
    # Codex and pi have the same id here, as do Gemini, Copilot and Cursor.
    assert "fits several" in journal.run("show", Codex().own_id).err

    for session in sessions:
        journal.ok("forget", session.id, "--yes")
    assert "Claude Code" not in journal.ok("list")


def test_short_ids_of_one_minute_differ(journal):
    sessions = [Codex(number, at=1_772_445_600_000 + number).chat() for number in (1, 2, 3)]
    read(journal, *sessions)

    shown = [line.split()[0] for line in journal.ok("list").splitlines() if line[0] != " "]

    assert sorted(journal.json("show", one)["id"] for one in shown) == [one.id for one in sessions]


def test_what_is_not_recorded_is_unknown(journal):
    session = Cursor(has_times=False).chat().run("make")
    read(journal, session)

    figures = journal.json("stats")["totals"]
    assert figures["unrecorded"] == ["results", "times", "tokens"]
    unknown = ("cost_usd", "input_tokens", "failed_calls", "failure_rate", "active_ms")
    assert [figures[name] for name in unknown] == [None] * len(unknown)
    assert journal.json("show", session.id)["totals"]["cost_usd"] is None
    assert journal.json("digest")["totals"]["cost_usd"] is None
    for command in (["stats"], ["digest"], ["show", session.id], ["export", session.id]):
        printed = journal.ok(*command)
        assert "$0" not in printed and ("unknown" in printed or "Not recorded" in printed)

    read(journal, Pi().prompt("Test").run("make", code=1).reply("It fails"))
    assert journal.json("stats")["totals"]["failure_rate"] == 1
    assert "160+" in journal.ok("stats")


# Upkeep -------------------------------------------------------------------------------------------


@each()
def test_it_is_excluded_and_forgotten(writer, journal, configure):
    configure('exclude = ["/x/client"]')
    kept, forgotten = writer(1).chat(), writer(2).chat("The zebra question")
    hidden = writer(3, cwd="/x/client")
    hidden.folder = "client"
    read(journal, kept, forgotten, hidden.chat("The walrus question"))

    journal.ok("forget", forgotten.id, "--yes")
    read(journal, forgotten.prompt("More on the zebra"))

    assert journal.listed("--all") == [kept.id]
    assert b"zebra" not in journal.everything_held() and b"walrus" not in journal.everything_held()


def test_a_merge_gives_the_same_rows(journal, other):
    sessions = [writer().chat().edit("/x/app/a.py", "a", "b").finish() for writer in EVERY]
    read(other, *sessions)

    journal.ingest().ok("merge", other.db)

    assert journal.derived() == other.derived()


@pytest.fixture
def resumed(journal, stand_in):
    def run(session):
        variable = f"os.environ.get({VARIABLES[type(session)][0]!r})"
        program = COMMANDS[type(session)].split()[0]
        stand_in(
            program, f"print(json.dumps([os.getcwd(), {variable}, {program!r}, *sys.argv[1:]]))"
        )
        outcome = journal.spawn("resume", session.id)
        assert outcome.status == 0 and "warning" not in outcome.err, outcome
        directory, moved_to, *words = json.loads(outcome.out)
        assert (directory, " ".join(words)) == (
            session.cwd,
            COMMANDS[type(session)].format(session.own_id),
        )
        return moved_to

    return run


@each()
@posix_only
def test_it_is_resumed_by_its_own_command_where_it_ran(writer, journal, repo, resumed, home):
    session = writer(cwd=repo.worktree(home / "feature", "feature").path).chat()

    assert read(journal, session).only_session().project == str(repo.path)
    assert resumed(session) is None


@each(Codex, Gemini, Copilot, Pi)
@posix_only
def test_it_is_restored_first_in_its_own_account(writer, journal, repo, resumed, home, monkeypatch):
    variable, below = VARIABLES[writer]
    session = writer(cwd=repo.path, home=home / "work" / below).chat().save()
    with monkeypatch.context() as patch:
        patch.setenv(variable, str(home / "work"))
        journal.ok("sources", "add", writer.agent)
    journal.ingest()
    shutil.rmtree(session.path.parent)

    assert resumed(session) == str(home / "work")
    assert session.path.read_bytes() == session.bytes()
    assert os.listdir(session.path.parent) == [session.path.name]


@each(OpenCode, Cursor)
def test_where_that_cannot_be_done_it_offers_an_export(writer, journal):
    session = writer().chat()
    read(journal, session)
    session.delete()

    assert f"journal export {session.id}" in journal.ingest().refuses(
        "resume", session.id, "--print"
    )
