import copy

from tests.agents.others.writers import Pi, read, rewound, totals


def test_an_upgrade_in_place_adds_nothing(journal):
    upgraded = Pi().chat().run("ls")
    old = copy.deepcopy(upgraded)
    for entry in old.lines[1:]:
        del entry["id"], entry["parentId"]
    before = read(journal, old).messages()

    assert read(journal, upgraded.prompt("Go on")).messages() == [*before, ("prompt", "Go on")]
    assert totals(journal) == (3, 1, 200, 100, 20)


def test_a_branch_that_was_left_is_marked(journal):
    session = Pi().prompt("One").reply("1")
    kept = session.leaf
    session.prompt("Two").reply("2").leaf = kept
    session.add("model_change").prompt("Three").add("session_info", name="Counting")

    assert rewound(read(journal, session)) == ["Two", "2"]
    assert journal.only_session().title == "Counting"


def test_a_fork_whose_origin_has_gone_has_the_time_of_its_copies(journal):
    origin = Pi().chat()
    stored = read(journal, origin.fork(2)).only_session()

    assert (stored.started_at, stored.active_ms) == (origin.lines[1]["timestamp"], 6000)


def test_calls_that_all_have_one_id_are_each_kept(journal):
    session = Pi().prompt("Go")
    for command in ("ls", "pwd", "ls"):
        read(
            journal, session.call("bash", {"command": command}, f"{command} ran", call_id="call_0")
        )

    assert journal.column("SELECT output FROM tool_calls") == ["ls ran", "pwd ran", "ls ran"]


def test_a_count_in_quotes_is_a_count(journal):
    usage = {"input": "100", "output": 10.0, "cacheRead": "many"}
    read(journal, Pi().prompt("Go").message("assistant", [{"text": "Gone"}], usage=usage))

    assert totals(journal) == (1, 0, 100, 0, 10)


def test_a_skill_and_usage_outside_a_reply(journal):
    session = Pi().prompt('<skill name="pdf">Long text</skill>\n\nMerge the two invoices')
    read(journal, session.add("usage", model="gpt-5", usage={"cacheRead": 500}))

    assert journal.only_session().title == "Merge the two invoices"
    assert totals(journal) == (1, 0, 0, 500, 0)


def test_a_provider_that_counts_nothing_is_not_free(journal):
    read(journal, Pi().prompt("Go").message("assistant", [{"text": "Gone"}], usage={"input": 0}))

    assert totals(journal) == (1, 0, None, None, None)


def test_a_folder_of_its_own_for_sessions(journal, home, monkeypatch):
    session = Pi().chat()
    (home / "talks").mkdir()
    (home / "talks" / session.path.name).write_bytes(session.bytes())
    with monkeypatch.context() as patch:
        patch.setenv("PI_CODING_AGENT_SESSION_DIR", str(home / "talks"))
        journal.ok("sources", "add", "pi")

    assert journal.ingest().listed() == [session.id]
    assert f"--session {home / 'talks'}" in journal.ok("resume", session.id, "--print")
