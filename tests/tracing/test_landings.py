import shutil

import pytest

from tests.tracing.code import function

TAX, FEE = function("tax"), function("fee", 6)
NEVER = "This work was never committed to any branch or tag here."


@pytest.fixture
def fate(journal):
    def of(session):
        outline = journal.ingest(session).json("show", session.id, "--outline")
        subjects = [commit["subject"] for commit in outline["other_commits"]]
        return subjects, outline["uncommitted_files"], outline["is_never_committed"]

    return of


def test_from_never_committed_to_committed_by_hand(session, repo, journal, fate):
    writer = repo.write(repo.write(session("charge tax and fees"), "tax.py", TAX), "fee.py", FEE)
    assert fate(writer) == ([], ["fee.py", "tax.py"], True)
    assert NEVER in journal.ok("show", "last", "--outline")
    assert f"Not committed: {NEVER}" in journal.ok("digest", "2026-03-02")
    assert "not committed)" in journal.ok("digest", "2026-03-02", "--brief")

    repo.git("add", "tax.py")
    repo.git("commit", "--message", "Add tax")
    assert fate(writer) == (["Add tax"], ["fee.py"], False)
    assert "Not committed: `fee.py`" in journal.ok("digest", "2026-03-02")

    sha = repo.commit("Add fees", at="2026-03-09T10:00:00Z")
    repo.put("tax.py", TAX + function("tip")).commit("Add tips", at="2026-03-10T10:00:00Z")
    assert fate(writer) == (["Add tax", "Add fees"], [], False)
    assert f"{sha[:7]} Add fees" in journal.ok("show", "last", "--outline")
    assert f"Add tax; {sha[:7]} Add fees" in journal.ok("digest", "2026-03-02")
    assert "- Charge tax and fees (2 commits)" in journal.ok("digest", "2026-03-02", "--brief")
    assert "Add fees" not in journal.ok("export", writer.id)


def test_one_edit_in_two_commits(session, repo, fate):
    writer = repo.write(session("charge tax and fees"), "a.py", TAX + FEE)
    repo.put("a.py", TAX).commit("Add tax")
    repo.put("a.py", TAX + FEE).commit("Add fees", at="2026-03-02T12:01:00Z")

    assert fate(writer) == (["Add tax", "Add fees"], [], False)


def test_its_own_commit_is_not_listed_again_until_it_is_squashed(session, repo, fate):
    repo.git("switch", "-c", "tax")
    maker = repo.write(session("charge tax"), "tax.py", TAX)
    repo.commit_in(maker, "Add tax")
    repo.git("switch", "main")
    repo.git("merge", "--squash", "tax")
    repo.commit("Prices (#12)", at="2026-03-05T10:00:00Z")
    assert fate(maker) == ([], [], False)

    repo.git("branch", "-D", "tax")
    assert fate(maker) == (["Prices (#12)"], [], False)


def test_a_rebased_commit_on_any_branch_is_listed_once(session, repo, journal, fate):
    repo.git("switch", "-c", "tax")
    writer = repo.write(session("charge tax"), "tax.py", TAX)
    repo.commit("Add tax")
    repo.git("switch", "main")
    assert fate(writer) == (["Add tax"], [], False)

    repo.git("cherry-pick", "tax", at="2026-03-05T10:00:00Z")
    assert [one["sha"] for one in journal.json("show", "last", "--outline")["other_commits"]] == [
        repo.head
    ]


@pytest.mark.parametrize("was_committed", [True, False])
def test_a_file_that_was_renamed(session, repo, fate, was_committed):
    if was_committed:
        repo.put("old.py", FEE).commit("Add fees", at="2026-02-01T10:00:00Z")
        writer = repo.edit(session("charge tax"), "old.py", "def ", TAX + "def ")
    else:
        writer = repo.write(session("charge tax"), "old.py", TAX)
    (repo / "old.py").rename(repo / "new.py")
    repo.commit("Add tax")

    assert fate(writer) == (["Add tax"], [], False)


def test_what_only_a_shell_command_changed(session, repo, journal, fate):
    repo.put("a.py", FEE).commit("Add fees", at="2026-02-01T10:00:00Z")
    runner = session("rename the sum").bash("sed -i s/add_up_fee/sum_of_fees/g *.py")
    repo.put("a.py", FEE.replace("add_up_fee", "sum_of_fees")).commit("Rename the sum")

    assert fate(runner) == (["Rename the sum"], [], False)
    assert "Rename the sum" in journal.ok("digest", "2026-03-02", "--brief")


def test_a_file_that_grew_much_in_being_renamed(session, repo, journal, fate):
    repo.put("old.py", FEE).commit("Add fees", at="2026-02-01T10:00:00Z")
    writer = repo.edit(session("charge tax"), "old.py", "def ", function("tax", 20) + "def ")
    (repo / "old.py").rename(repo / "new.py")
    repo.commit("Add tax")

    assert fate(writer) == (["Add tax"], [], False)
    assert journal.json("blame", "new.py:3")[0]["session_id"] == writer.id


@pytest.mark.parametrize(("day", "listed"), [("03-09", ["Add tax"]), ("04-09", [])])
def test_a_rename_that_waits_for_its_commit(session, repo, fate, day, listed):
    writer = repo.write(session("charge tax"), "draft.py", TAX)
    (repo / "draft.py").rename(repo / "tax.py")
    repo.commit("Add tax", at=f"2026-{day}T10:00:00Z")

    assert fate(writer) == (listed, [], False)


def test_a_late_commit_on_another_branch(session, repo, fate):
    repo.git("switch", "-c", "tax")
    writer = repo.edit(session("charge tax"), "README.md", "# Shop\n", TAX)
    repo.commit("At last", at="2026-09-01T10:00:00Z")
    repo.git("switch", "main")

    assert fate(writer) == ([], [], False)


def test_a_later_commit_with_the_subject_of_its_own(session, repo, fate):
    maker = repo.write(session("charge tax"), "tax.py", TAX)
    repo.commit_in(maker, "wip")
    repo.write(maker, "fee.py", FEE)
    repo.commit("wip")

    assert fate(maker) == (["wip"], [], False)


def test_an_edit_too_small_to_find_is_not_called_uncommitted(session, repo, fate):
    repo.put("a.py", "x = 1\ny = 2\n").commit("Start", at="2026-02-01T10:00:00Z")
    editor = repo.edit(session("drop it"), "a.py", "x = 1\n", "")
    repo.commit("Drop")

    assert fate(editor)[1:] == ([], False)


def test_work_that_was_thrown_away(session, repo, fate):
    writer = repo.edit(session("charge tax"), "README.md", "# Shop\n", TAX)
    repo.put("README.md", "# The shop, by hand\n").commit("Reword")

    assert fate(writer) == ([], ["README.md"], True)


def test_a_small_edit(session, repo, fate):
    repo.put("a.py", "timeout = 30\n").commit("Wait", at="2026-02-01T10:00:00Z")
    editor = repo.edit(session("wait longer"), "a.py", "= 30", "= 60")
    assert fate(editor) == ([], ["a.py"], True)

    repo.commit("Wait longer")
    assert fate(editor) == (["Wait longer"], [], False)


def test_nothing_is_claimed_without_reason(session, repo, fate, home):
    repo.put(".gitignore", ".env\n").commit("Ignore", at="2026-02-01T10:00:00Z")
    ignored = repo.write(session("set it up"), ".env", TAX)
    undone = repo.edit(session("try it"), "README.md", "# Shop\n", TAX)
    repo.edit(undone, "README.md", TAX, "# Shop\n")
    outside = session("set up my shell").edit(home / ".bashrc", "", TAX)
    elsewhere = session("charge fees").edit(repo / "fee.py", "", FEE)
    elsewhere.bash("git commit -am Fees", "[fees 0badc0de] Fees")
    late = repo.write(session("charge tax"), "tax.py", TAX)
    repo.commit("At last", at="2026-09-01T10:00:00Z")

    for one in (ignored, undone, outside, elsewhere, late):
        assert fate(one) == ([], [], False)
    gone = repo.write(session("add tips"), "tip.py", function("tip"))
    assert fate(gone)[2]
    shutil.rmtree(repo / ".git")
    assert fate(gone) == ([], [], False)


def test_the_clone_that_it_worked_in_is_asked(session, repo, fate, home, journal):
    clone = repo.clone(home / "second")
    writer = clone.write(session("charge tax", cwd=clone.path), "tax.py", TAX)
    clone.commit("Add tax")
    journal.ingest(session("look around"))

    assert fate(writer) == (["Add tax"], [], False)
    assert journal.session(writer).project == str(repo.path)

    copied = clone.write(session("add fees", cwd=clone.path), "fee.py", FEE)
    repo.put("fee.py", FEE).commit("Add fees")
    assert fate(copied) == (["Add fees"], [], False)


def test_each_day_has_the_commits_of_its_own_edits(session, repo, journal):
    writer = repo.write(session("charge tax"), "tax.py", TAX)
    repo.commit("Add tax", at="2026-03-03T08:00:00Z")
    repo.write(writer.at("2026-03-03T10:00:00Z").prompt("now the fees"), "fee.py", FEE)

    days = journal.ingest(writer).json("digest", "2026-W10")["days"]

    assert [
        ([commit["subject"] for commit in work["other_commits"]], work["uncommitted_files"])
        for day in days
        for work in day["projects"][0]["sessions"]
    ] == [(["Add tax"], []), ([], ["fee.py"])]


def test_the_pages_say_it_too(session, repo, journal, serve):
    writer = repo.write(session("charge tax"), "tax.py", TAX)
    sha = repo.commit("Add tax")
    client = serve(journal.ingest(repo.write(writer, "fee.py", FEE)))

    for page in (f"session/{writer.id}", "day/2026-03-02"):
        text = client.get(f"/-/journal/{page}").text
        assert f"{sha[:7]} Add tax" in text and "Not committed" in text
