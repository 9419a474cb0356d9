import json

import journal as api
from tests.agents.others.writers import Codex, patch, read, update

KEY = "ghp_" + "aB3dE5fG7h" * 3 + "Jk9LmN"


def failure(journal, query="wombat"):
    (result,) = journal.json("search", query, "--all")["results"]
    return result["hits"][0]["failure"]


def test_what_came_between_the_failure_and_the_pass(transcript, journal, serve):
    transcript.chat().edit("/x/app/before.py").bash("make  test", "no wombat", is_error=True)
    transcript.tool("Read", {"file_path": "/x/app/a.py"}).edit("/x/app/a.py")
    transcript.edit("/x/app/b.py", is_error=True).bash("make test", "still no", is_error=True)
    transcript.bash(f"login {KEY}").edit("/x/app/a.py").bash("make test 2>&1")
    passed = transcript.last_call
    journal.ingest(transcript.edit("/x/app/after.py").bash("make test"))

    found = failure(journal)

    assert (found["command"], found["fix"]["anchor"]) == ("make  test", passed)
    assert [(step["kind"], step["summary"]) for step in found["fix"]["steps"]] == [
        ("edit", "a.py"),
        ("command", "login ghp_[redacted]"),
        ("edit", "a.py"),
    ]
    assert journal.ok("search", "wombat").splitlines()[-6:-2] == [
        "    Failed: $ make test",
        "    Passed at 10:03, after 2 edits and 1 command:",
        "      $ login ghp_[redacted]",
        "      2 edits of a.py +4 -2",
    ]
    assert api.open(journal.db).search("wombat").results[0].hits[0].failure.fix.anchor == passed
    assert "2 edits of a.py +4 -2" in serve(journal).get("/-/journal/search?q=wombat").text


def test_a_patch_gives_a_step_for_each_of_its_files(journal):
    both = patch(update("cart.py", "a", "b"), "*** Add File: tax.py\n+c\n+d")
    session = Codex().chat().run("make test", "no wombat", code=1)
    read(journal, session.call("apply_patch", both, "Success.").run("make test"))

    steps = failure(journal)["fix"]["steps"]

    assert [(one["summary"], one["lines_added"], one["lines_removed"]) for one in steps] == [
        ("cart.py", 1, 1),
        ("tax.py", 2, 0),
    ]


def test_a_script_that_patches_and_runs_gives_both(journal):
    change = json.dumps(patch(update("cart.py", "a", "b")))
    script = f'tools.apply_patch({change}); tools.exec_command({{cmd: "make fmt"}})'
    session = Codex().chat().run("make test", "no wombat", code=1)
    read(journal, session.script(script).run("make test"))

    steps = failure(journal)["fix"]["steps"]

    assert [(one["kind"], one["summary"]) for one in steps] == [
        ("edit", "cart.py"),
        ("command", "make fmt"),
    ]


def test_only_a_pass_of_the_same_command_in_the_same_session_counts(new, journal):
    failing = new().chat().bash("make test").bash("make test", "no wombat", is_error=True)
    failing.bash("make test | tail").tool(
        "Bash", {"command": "make test", "run_in_background": True}
    )
    journal.ingest(failing.call("Bash", {"command": "make test"}), new().chat().bash("make test"))

    assert failure(journal) == {"command": "make test", "fix": None}
    assert "Failed: $ make test" in journal.ok("search", "wombat")


def test_other_hits_have_no_failure(transcript, journal):
    transcript.chat().bash("ls", "wombat").edit("/x/app/a.py", output="potoroo", is_error=True)

    assert failure(journal.ingest(transcript)) is failure(journal, "potoroo") is None


def test_a_long_fix_keeps_the_changes_and_counts_the_rest(transcript, journal):
    transcript.chat().bash("make test", "no wombat", is_error=True).bash("pip install fur")
    transcript.delegate("mend it", description="Mend the test")
    for number in range(8):
        transcript.bash(f"grep -r fur{number} .")

    printed = journal.ingest(transcript.bash("make test")).ok("search", "wombat")

    for part in ("$ pip install fur", "subagent: Mend the test", "and 5 more"):
        assert part in printed
    assert len(failure(journal)["fix"]["steps"]) == 10
