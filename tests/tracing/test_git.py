"""Git is only read, and what it cannot say is said."""

import shutil

import pytest

from journal.projects import git_process
from tests.driver import files_in, posix_only
from tests.repositories import Repo
from tests.tracing.code import evidence, function

TAX = function("tax")


@pytest.fixture
def maker(session, repo, journal):
    made = repo.write(session("charge tax"), "tax.py", TAX)
    repo.commit_in(made, "Add tax")
    journal.ingest(made)
    return made


def every_question(journal, session):
    asked = (
        ["blame", "--commit", "HEAD"],
        ["blame", "tax.py:1-4"],
        ["show", session.id, "--outline"],
        ["digest", "2026-03-02"],
        ["digest", "2026-03-02", "--brief"],
    )
    return [journal.run(*arguments) for arguments in asked]


@pytest.mark.parametrize(
    ("trouble", "notice"),
    [
        ("no git", "git is not installed"),
        ("no repository", "is not in a git repository"),
        ("slow", "git took over"),
    ],
)
def test_what_the_journal_alone_knows(
    maker, repo, journal, git, stand_in, monkeypatch, trouble, notice
):
    sha = repo.head
    if trouble == "no repository":
        shutil.rmtree(repo / ".git")
    else:
        git.unlink()
    if trouble == "slow":
        stand_in("git", "import time; time.sleep(60)")
        monkeypatch.setattr(git_process, "TIME_LIMIT_SECONDS", 0.1)

    for asked, said in ((["--commit", sha], "made it"), (["tax.py:2"], "wrote line 2")):
        outcome = journal.run("blame", "--json", *asked)
        assert notice in outcome.err and evidence(outcome.json()) == [(maker.id, said)]
    assert [outcome.status for outcome in every_question(journal, maker)] == [1, 0, 0, 0, 0]


def test_a_hash_that_a_rebase_left_behind(session, repo, journal):
    maker = session("charge tax").bash("git commit -m Tax", "[main 0badc0de] Tax")

    outcome = journal.ingest(maker).run("blame", "--commit", "0badc0d", "--json")

    assert "has no commit '0badc0d'" in outcome.err
    assert evidence(outcome.json()) == [(maker.id, "made it")]


@pytest.mark.parametrize(
    "revision",
    ["nope", "", "--all", "--output=made", "-1", "HEAD~..HEAD", "HEAD:tax.py", "a\nHEAD"],
)
def test_a_revision_is_never_an_option(maker, repo, journal, revision):
    outcome = journal.run("blame", f"--commit={revision}", "--json")

    assert (outcome.status, outcome.json()) == (1, []) and "has no commit" in outcome.err
    assert not (repo / "made").exists()


@pytest.mark.parametrize("revision", ["v1", ":/Add tax", "main", "@", "HEAD^{commit}"])
def test_any_name_for_a_commit(maker, repo, journal, revision):
    repo.git("tag", "--message", "One", "v1")
    repo.put("main", "A file with a branch's name\n")

    assert journal.json("blame", "--commit", revision)[0]["session_id"] == maker.id


@posix_only
@pytest.mark.parametrize(
    "name", ["--output=made", "-L1,1", ":(top)*.py", "a b\t'c\".py", "büro/税.py", "[ab].py"]
)
def test_a_path_is_never_an_option_or_a_pattern(session, repo, journal, name):
    writer = repo.write(session("charge tax"), name, TAX)
    sha = repo.commit("Add tax")
    journal.ingest(writer)

    (found,) = journal.run("blame", "--json", "--", f"{name}:2").json()

    assert found["touches"][0]["commit"] == sha
    assert evidence(journal.json("blame", "--commit", sha)) == [
        (writer.id, "wrote 4 of its 4 lines")
    ]
    assert journal.json("show", writer.id, "--outline")["other_commits"][0]["sha"] == sha


@posix_only
def test_no_program_that_the_repository_names_is_run(session, repo, journal, stand_in, home):
    writer = repo.write(session("charge tax"), "tax.py", TAX)
    repo.put(".gitattributes", "* diff=x filter=x\n").commit("Add tax")
    repo.write(writer, "fee.py", function("fee"))
    journal.ingest(repo.edit(writer, "tax.py", ", 3)", ", 33)"))
    expected = every_question(journal, writer)
    stand_in("trap", f"open({str(home / 'ran')!r}, 'a')")
    for key in """core.fsmonitor core.pager pager.blame diff.external diff.x.command
        diff.x.textconv filter.x.clean filter.x.smudge filter.x.process gpg.program""".split():
        repo.git("config", key, home / "bin/trap")
    for key, value in (("log.showSignature", "true"), ("blame.ignoreRevsFile", "missing")):
        repo.git("config", key, value)
    before = files_in(repo.path)

    assert every_question(journal, writer) == expected
    assert not (home / "ran").exists() and files_in(repo.path) == before
    repo.git("diff", "--cached")
    assert (home / "ran").exists()


@posix_only
def test_a_partial_clone_fetches_nothing(maker, repo, journal, stand_in, home, monkeypatch):
    repo.put("tax.py", function("fee")).commit("Fee")
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--filter=blob:none", repo.path.as_uri(), home / "partial")
    stand_in("trap", f"open({str(home / 'ran')!r}, 'a')")
    Repo(home / "partial").git("config", "remote.origin.uploadpack", home / "bin/trap")
    monkeypatch.chdir(home / "partial")

    outcome = journal.run("blame", "--commit", "HEAD~", "--json")

    assert "partial clone" in outcome.err and evidence(outcome.json()) == [(maker.id, "made it")]
    assert not (home / "ran").exists()


def test_the_edge_of_a_shallow_clone(maker, repo, journal, home, monkeypatch):
    repo.put("README.md", "More\n").commit("By hand")
    repo.git("clone", "--depth=1", repo.path.as_uri(), home / "shallow")
    monkeypatch.chdir(home / "shallow")

    outcome = journal.run("blame", "--commit", "HEAD", "--json")

    assert "shallow" in outcome.err and outcome.json() == []


def test_the_variables_of_a_hook_do_not_mislead(maker, journal, home, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(Repo(home / "other") / ".git"))

    assert journal.json("blame", "--commit", "HEAD")[0]["session_id"] == maker.id


def test_a_repository_with_no_commit(new, git, journal, home):
    empty = Repo(home / "empty")
    writer = empty.write(new(cwd=empty.path).chat(), "tax.py", TAX)

    outcome = journal.ingest(writer).run("blame", f"{empty / 'tax.py'}:2", "--json")

    assert (outcome.err, evidence(outcome.json())) == ("", [(writer.id, "wrote line 2")])
    assert journal.json("show", writer.id, "--outline")["is_never_committed"]
