import json

import pytest
import zstandard

from tests.agents.others.writers import Codex, patch, read, rewound, totals, update
from tests.driver import posix_only


def compress(session):
    packed = session.path.with_suffix(".jsonl.zst")
    packed.write_bytes(zstandard.compress(session.path.read_bytes()))
    session.delete()
    return packed


def archive(session):
    (session.home / "archived_sessions").mkdir()
    return session.path.rename(session.home / "archived_sessions" / session.path.name)


# Files --------------------------------------------------------------------------------------------


@pytest.mark.parametrize("move", [compress, archive])
def test_a_file_that_is_compressed_or_archived_is_the_same_one(journal, other, move):
    session = Codex().chat()
    before = read(journal, session).derived()

    move(session)

    assert journal.ingest().derived() == before
    assert journal.value("SELECT count(*) FROM archive_files") == 1
    other.ok("ingest", session.home)
    assert (other.derived(), other.restored(session)) == (before, session.bytes())
    outcome = journal.run("resume", session.id, "--print")
    assert outcome.status == 0 and "lacks" not in outcome.err
    assert session.path.exists() == (move is archive)


@pytest.mark.parametrize("kept", [slice(-20), slice(20, None)])
def test_a_file_that_cannot_be_unpacked_is_reported(journal, kept):
    session = Codex().chat().save()
    packed = compress(session)
    packed.write_bytes(packed.read_bytes()[kept])

    outcome = journal.run("ingest", session.home)

    assert outcome.status == 1 and "cannot be unpacked" in outcome.err


@pytest.mark.parametrize("turn_ids", [True, False])
def test_a_migration_that_loses_records_adds_and_loses_nothing(journal, turn_ids):
    legacy = Codex(turn_ids=turn_ids).chat().run("ls")
    before = read(journal, legacy).messages()

    migrated = Codex(turn_ids=turn_ids, paginated=True).chat()
    migrated.ms = legacy.ms
    read(journal, migrated.prompt("Go on"))

    assert journal.messages() == [*before, ("prompt", "Go on")]
    assert totals(journal) == (3, 1, 200, 100, 20)


def test_a_migration_drops_rolled_back_turns_and_a_forks_second_header(journal):
    origin = Codex(turn_ids=False).prompt("One").reply("1")
    start = len(origin.lines)
    origin.prompt("Two").reply("2").event("thread_rolled_back", num_turns=1)
    end = len(origin.lines)
    fork = origin.prompt("Three").reply("3").fork(2).prompt("Four").reply("4")
    before = totals(read(journal, origin, fork))

    del origin.lines[start:end], fork.lines[start + 1 : end + 1], fork.lines[1]

    assert totals(read(journal, origin, fork)) == before == (4, 0, 400, 200, 40)


def test_a_migrated_subagent_keeps_its_task(journal):
    session = Codex(source={"subagent": "review"}, subagent_history_start_ordinal=99)
    review = {"overall_explanation": "One fault.", "findings": [{"title": "Leak", "body": "Here"}]}

    read(journal, session.prompt("Review the cart").reply(json.dumps(review)))

    assert journal.only_session().title == "Review the cart"
    assert journal.messages()[1][1].startswith("One fault.\n\n- **Leak** Here")


def test_a_second_file_goes_on_with_its_thread(journal):
    first = Codex(paginated=True).chat()
    read(journal, first)
    second = Codex(paginated=True, history_base={"thread_id": first.own_id})
    second.ms, second.replies = first.ms, 2
    second.count().prompt("Another way").reply("Done")
    path = first.path.with_stem(f"{first.path.stem}_{Codex(9).own_id}")
    path.write_bytes(second.bytes())

    assert journal.ingest().only_session().user_messages == 3
    assert totals(journal) == (3, 0, 300, 150, 30)
    path.unlink()
    assert "lacks" not in journal.run("resume", first.id, "--print").err
    assert path.read_bytes() == second.bytes()


def test_titles_come_from_the_index_and_only_with_their_sessions(journal):
    parent = Codex().chat()
    child = parent.later(2, source=parent.as_parent()).prompt("Look")
    names = [(parent, "Old"), (parent, "Leak"), (child, "Helper"), (Codex(3), "walrus")]
    lines = [json.dumps({"id": one.own_id, "thread_name": name}) + "\n" for one, name in names]
    index = parent.save().home / "session_index.jsonl"
    index.write_text("".join(lines))

    read(journal, parent, child)
    index.unlink()

    assert journal.ingest().column("SELECT title FROM sessions ORDER BY id") == ["Leak", "Helper"]
    assert b"walrus" not in journal.everything_held()
    journal.assert_sound()


# Who said it --------------------------------------------------------------------------------------


def test_only_what_was_typed_is_a_prompt(journal):
    session = Codex().injected("# AGENTS.md instructions for /x/app\n\nBe brief")
    session.injected("<skill>Be thorough</skill>")
    session.event("user_message", message="<environment_context>zsh</environment_context>")
    session.prompt("# Diff comments:\n\nToo long\n\n## My request for Codex:\n\nShorten the cart")
    session.event("user_message", message="<my_tag>Also this</my_tag>")
    session.injected(
        "<user_shell_command>\n<command>\nls\n</command>\n<result>\nExit code: 0\nOutput:\n"
        "cart.py\n</result>\n</user_shell_command>"
    )
    session.event("entered_review_mode", user_facing_hint="current changes")
    session.event("user_message", message="Review the changes").event("exited_review_mode")

    kinds = [kind for kind, _ in read(journal, session).messages()]

    assert kinds == ["notice", "prompt", "prompt", "command", "command_output", "command"]
    assert journal.only_session().title == "Shorten the cart"
    assert journal.column("SELECT detail FROM messages WHERE kind = 'prompt'") == [None, "mid_turn"]


def test_a_rollback_is_marked_and_still_counts(journal):
    session = Codex().prompt("One").reply("1").prompt("Two").reply("2")
    read(journal, session.event("thread_rolled_back", num_turns=1).prompt("Three"))

    assert rewound(journal) == ["Two", "2"]
    assert totals(journal) == (3, 0, 200, 100, 20)


@pytest.mark.parametrize("turn_ids", [True, False])
def test_a_subagent_that_copies_its_parent_has_only_its_own_task(journal, turn_ids):
    parent = Codex(turn_ids=turn_ids).chat().edit("cart.py", "a", "b")
    parent.call("update_plan", {"plan": [{"step": "Ship", "status": "pending"}]}, "Plan updated")
    child = parent.fork(2, source=parent.as_parent()).prompt("Read the cart").reply("Read")
    grandchild = child.later(3, source=child.as_parent(depth=2)).prompt("Dig deeper")
    parent.call("spawn_agent", {"message": "Read"}, json.dumps({"agent_id": child.own_id}))
    read(journal, parent, child, grandchild)

    assert journal.rows("SELECT title, root_id FROM sessions WHERE kind = 'subagent'") == [
        ("Read the cart", parent.id),
        ("Dig deeper", parent.id),
    ]
    assert (
        journal.value("SELECT subagent_id FROM tool_calls WHERE name = 'spawn_agent'") == child.id
    )
    assert totals(journal) == (2, 3, 300, 150, 30)
    outline = journal.ok("show", child.id, "--outline")
    assert "cart.py" not in outline and "Ship" not in outline


@pytest.mark.parametrize("source", [{"internal": "guardian"}, {"subagent": {"other": "guardian"}}])
def test_an_approval_check_is_a_subagent(journal, source):
    parent = Codex().chat()
    check = parent.later(2, source=source, parent_thread_id=parent.own_id).prompt("Is it safe?")

    assert read(journal, parent, check).listed("--all") == [parent.id]
    assert totals(journal)[0] == 2


def test_sessions_without_turn_ids_that_say_the_same_are_no_copies(journal):
    read(journal, Codex(1, turn_ids=False).chat(), Codex(2, turn_ids=False).chat())

    assert totals(journal) == (4, 0, 400, 200, 40)


# Calls --------------------------------------------------------------------------------------------


@pytest.mark.parametrize(
    ("tool", "output", "outcome"),
    [
        ("exec_command", Codex.result("Process exited with code 1", 0), (0, 0)),
        ("exec_command", f"Command: sh -c 'a\nb'\n{Codex.result('', 3)}", (1, 0)),
        ("shell_command", "Exit code: 1\nWall time: 0 seconds\nOutput:\n", (1, 0)),
        ("shell", '{"output":"no","metadata":{"exit_code":2}}', (1, 0)),
        ("shell", "exec command rejected by user", (1, 1)),
        ("exec_command", "aborted by user after 3s", (1, 1)),
        ("shell_command", "Wall time: 12.3 seconds\naborted by user", (1, 1)),
        ("view_image", "unable to locate image at a.png", (1, 0)),
        ("mcp__notes__find", "Wall time: 1 seconds\nOutput:\ntool call error: gone", (1, 0)),
        ("apply_patch", "invalid hunk at line 3", (1, 0)),
        ("spawn_agent", "Only six agents may run", (1, 0)),
        ("update_plan", "failed to parse function arguments", (1, 0)),
        ("mcp__notes__find", "No note has failed to load", (0, 0)),
    ],
)
def test_failure_is_told_from_the_result(journal, tool, output, outcome):
    read(journal, Codex().prompt("Go").call(tool, {}, output))

    assert journal.rows("SELECT is_error, is_declined FROM tool_calls") == [outcome]


def test_a_slow_command_ends_in_a_later_call(journal):
    def record():
        (command,) = journal.json("commands")
        return command["runs"], command["worked"], command["failed"]

    session = Codex().prompt("Commit")
    for output, code in (("lint failed", 1), ("[main abc1234] Mend", 0)):
        session.call("exec_command", {"cmd": "git commit -m Mend"}, Codex.result("hooks…"))
        session.call("write_stdin", {"session_id": 7}, Codex.result("still going"))
        assert read(journal, session) and record() == ((1, 0, 0) if code else (2, 0, 1))
        session.call("write_stdin", {"session_id": 7}, Codex.result(output, code))

    assert read(journal, session).rows("SELECT position, sha FROM commits") == [(5, "abc1234")]
    assert record() == (2, 1, 1)
    (result,) = journal.json("search", "lint", "--errors")["results"]
    assert result["hits"][0]["failure"]["fix"]["steps"] == []


def test_a_script_is_one_call_whose_commands_are_read(journal):
    printed = json.dumps({"chunk_id": "a", "exit_code": 0, "output": "[main abc1234] It's done\n"})
    source = r"""const r = await tools.exec_command({cmd: 'git commit -m "It\'s done"'});"""
    session = Codex().prompt("Go").script(source, printed)
    session.script('await tools.exec_command({"cmd":"make"})', "Error 2")
    failed = json.dumps({"chunk_id": "b", "exit_code": 2, "output": ""})
    read(journal, session.script("await tools.exec_command({cmd: `make all`})", failed))

    assert journal.rows("SELECT sha, subject FROM commits") == [("abc1234", "It's done")]
    assert {it["command"]: (it["worked"], it["failed"]) for it in journal.json("commands")} == {
        'git commit -m "It\'s done"': (1, 0),
        "make": (0, 0),
        "make all": (0, 1),
    }
    assert journal.value("SELECT sum(is_error) FROM tool_calls") == 0


def test_a_slow_command_in_a_script_ends_in_a_later_one(journal):
    started = json.dumps({"chunk_id": "a", "session_id": 7, "output": ""})
    ended = json.dumps({"chunk_id": "b", "exit_code": 0, "output": "[main abc1234] Mend"})
    session = (
        Codex().prompt("Go").script('tools.exec_command({cmd: "git commit -m Mend"})', started)
    )
    read(journal, session.script("tools.write_stdin({session_id: 7})", ended))

    assert journal.rows("SELECT position, sha FROM commits") == [(2, "abc1234")]
    assert [(one["runs"], one["worked"]) for one in journal.json("commands")] == [(1, 1)]


PATCH = patch(
    update("cart.py", "total = sum(prices)", "total = round(sum(prices), 2)"),
    "*** Add File: tax.py\n+def tax_on(total):\n+    return total * VAT_RATE",
    "*** Delete File: old.py",
)
WAYS = {
    "tool": lambda session: session.call("apply_patch", PATCH, "Success."),
    "script": lambda session: session.script(f"await tools.apply_patch({json.dumps(PATCH)})"),
    "arguments": lambda session: session.call("shell", {"command": ["apply_patch", PATCH]}, ""),
    "here-document": lambda session: session.run(f"apply_patch <<'EOF'\n{PATCH}\nEOF"),
}


@posix_only
@pytest.mark.parametrize("way", WAYS)
def test_a_patch_of_several_files_is_one_call(journal, repo, way):
    read(journal, WAYS[way](Codex(cwd=repo.path).prompt("Add tax to the cart")))
    repo.put("tax.py", "def tax_on(total):\n    return total * VAT_RATE\n").commit("Tax")

    assert journal.value("SELECT count(*) FROM tool_calls") == 1
    assert journal.rows("SELECT canonical_path, action, lines_added FROM touched_files") == [
        (str(repo / "cart.py"), "edit", 1),
        (str(repo / "tax.py"), "write", 2),
        (str(repo / "old.py"), "edit", 0),
    ]
    assert journal.only_session().files_changed == 3
    shown = journal.ok("show", "last", "--full")
    assert "cart.py and 2 more +3 -1" in shown and shown.count("VAT_RATE") == 1
    for asked in (["tax.py"], ["tax.py:2"], ["--commit", "HEAD"]):
        assert "Add tax to the cart" in journal.ok("blame", *asked)


def test_a_file_that_is_moved_is_found_by_both_names(journal):
    moving = patch("*** Update File: old.py\n*** Move to: new.py\n@@\n-a\n+b")
    read(journal, Codex().prompt("Rename it").call("apply_patch", moving, "Success."))

    assert all("Rename it" in journal.ok("blame", name) for name in ("old.py", "new.py"))


def test_a_patch_that_failed_changed_no_file(journal):
    read(
        journal, Codex().prompt("Go").call("apply_patch", PATCH, "apply_patch verification failed")
    )

    assert (
        journal.rows("SELECT * FROM touched_files")
        == journal.rows("SELECT * FROM patch_files")
        == []
    )


def test_a_plan_and_a_question_are_drawn(journal):
    steps = [{"step": "Read", "status": "completed"}, {"step": "Mend", "status": "pending"}]
    asked = {
        "id": "q",
        "question": "Which pool?",
        "options": [{"label": "Big"}, {"label": "Small"}],
    }
    session = Codex().chat().call("update_plan", {"plan": steps}, "Plan updated")
    answer = json.dumps({"answers": {"q": {"answers": ["Small"]}}})
    read(journal, session.call("request_user_input", {"questions": [asked]}, answer))

    shown = journal.ok("show", "last")

    assert all(line in shown for line in ("☑ Read", "☐ Mend", "○ Big", "◉ Small"))
