import itertools
import os
import shutil

import pytest

from tests import harm
from tests.builder import TEN_O_CLOCK, folder_of
from tests.driver import Journal
from tests.repositories import Repo

SHOP = "https://github.com/acme/shop.git"


@pytest.fixture
def clone(git, home):
    return lambda name, origin=SHOP: Repo(home / name, origin)


def projects_of(journal):
    return journal.column("SELECT path FROM projects ORDER BY path")


@pytest.mark.parametrize(
    "url",
    [
        "git@github.com:acme/shop.git",
        "ssh://git@github.com:22/Acme/Shop",
        "https://github.com/acme/shop/",
        "https://me:hunter2token@github.com/acme/shop.git",
        "https://me:hunter2/to@ken@github.com/acme/shop.git",
        "https://github.com/acme/shop.git?access_token=hunter2token",
    ],
)
def test_clones_of_one_origin_are_one_project(new, journal, clone, url):
    first, second = clone("code/shop"), clone("review", url)
    edits = new(cwd=second / "src").chat().edit(second / "src/cart.py")

    journal.ingest(new(cwd=first.path).chat(), edits)

    assert projects_of(journal) == [str(first.path)]
    assert not journal.session(edits).launched_elsewhere
    assert journal.value("SELECT canonical_path FROM files") == str(first / "src/cart.py")
    assert journal.column("SELECT DISTINCT origin FROM clones") == ["github.com/acme/shop"]
    assert b"hunter2" not in journal.bytes_on_disk()


def test_other_origins_and_other_remotes_stay_apart(new, journal, clone):
    fork, bare = clone("fork", "git@github.com:me/shop.git"), clone("a", origin=None)
    for one in (fork, bare):
        one.git("remote", "add", "upstream", SHOP)
    repos = [clone("shop"), fork, bare, clone("b", origin=None)]

    journal.ingest(*(new(cwd=one.path).chat() for one in repos))

    assert len(projects_of(journal)) == 4


@pytest.mark.parametrize("origin", [SHOP, None])
def test_a_clone_of_a_folder_joins_it(new, journal, repo, home, origin):
    copy = Repo(repo.path, origin).clone(home / "x")

    journal.ingest(new(cwd=repo.path).chat(), new(cwd=copy.path).chat())

    assert projects_of(journal) == [str(repo.path)]


def test_the_order_of_arrival_does_not_matter(new, tmp_path, clone):
    repos = [clone("b"), clone("code/shop"), clone("c")]
    visitor = new().chat().chat().using(cwd=str(repos[2].path)).edit(repos[2] / "a.py")
    sessions = [*(new(cwd=one.path).chat().edit(one / "a.py") for one in repos[:2]), visitor]
    results = []
    for number, order in enumerate(itertools.permutations(sessions)):
        journal = Journal(tmp_path / f"{number}.db")
        for one in order:
            journal.ok("ingest", one.save().path)
        results.append(journal.derived())

    assert all(result == results[0] for result in results)
    assert journal.column("SELECT DISTINCT canonical_path FROM files") == [str(repos[1] / "a.py")]


def test_each_clone_still_names_the_project(new, journal, clone, monkeypatch):
    main, second = clone("work/shop"), clone("oss/old/shop")
    sessions = [new(cwd=one.path).chat().edit(one / "a.py") for one in (main, second)]
    journal.ingest(*sessions, new().chat())
    both = sorted(one.id for one in sessions)

    for name in ("shop", "work/shop", "old/shop", second.path, folder_of(second.path)):
        assert sorted(journal.listed(f"--project={name}")) == both
    for place in (second, clone("never-used")):
        monkeypatch.chdir(place.path)
        assert sorted(journal.listed("--here")) == both
        assert sorted(one["session_id"] for one in journal.json("blame", "a.py")) == both


def test_the_remote_is_remembered_and_a_moved_repository_gives_the_path(new, journal, clone, home):
    old = clone("shop")
    journal.ingest(new(cwd=old.path).chat())
    moved = shutil.move(old.path, home / "somewhere-longer")

    journal.ingest(new(cwd=moved).chat())
    assert projects_of(journal) == [str(moved)]

    shutil.rmtree(moved)
    journal.ok("ingest", "--rebuild")
    assert projects_of(journal) == [str(moved)]


def test_an_upgrade_reads_the_remotes_that_an_earlier_release_did_not(new, journal, clone):
    repos = [clone(name, origin=None) for name in ("shop", "b")]
    journal.ingest(*(new(cwd=one.path).chat() for one in repos))
    journal.rows("UPDATE directories SET origin = NULL")
    for one in repos:
        one.git("remote", "add", "origin", SHOP)

    harm.raise_reader_version(journal)

    assert projects_of(journal.ingest()) == [str(repos[0].path)]


def test_a_former_address_leads_to_the_project(new, journal, clone, serve):
    journal.ingest(*(new(cwd=clone(name).path).chat() for name in ("shop", "review")))

    page = serve(journal).get("/-/journal/project/review?format=json").json()

    assert (page["project"]["name"], len(page["sessions"])) == ("shop", 2)


def test_a_remote_that_changes_is_noticed(new, journal, clone):
    template, started = clone("shop"), clone("started-from-it")
    working = new(cwd=started.path).chat()
    journal.ingest(new(cwd=template.path).chat(), working)

    started.git("remote", "set-url", "origin", "git@github.com:me/mine.git")
    journal.ingest(working.chat())

    assert projects_of(journal) == [str(template.path), str(started.path)]


def test_a_folder_that_is_used_for_another_repository(new, journal, clone):
    scratch = clone("scratch")
    os.utime(scratch / ".git/description", (TEN_O_CLOCK / 1000 - 60,) * 2)
    old = new(cwd=scratch.path).chat()
    journal.ingest(old, new(cwd=clone("shop").path).chat())
    shutil.rmtree(scratch.path)
    blogs = [clone(name, "git@github.com:acme/blog.git") for name in ("scratch", "code/long/b")]
    os.utime(scratch / ".git/description", (TEN_O_CLOCK / 1000 + 3600,) * 2)
    later = [new(cwd=one.path, at="2026-03-09T10:00:00Z").chat() for one in blogs]

    journal.ingest(*later)

    assert sorted(journal.listed("--project", "b")) == [one.id for one in later]
    assert journal.session(old).project == str(scratch.path)


def test_clones_on_two_machines_fold_in_a_merge(new, journal, other, clone, configure):
    here, there = clone("a/long/way/down"), clone("shop")
    theirs = new(cwd=there.path).chat()
    configure('machine = "laptop"')
    other.ingest(theirs)
    theirs.path.unlink()
    shutil.rmtree(there.path)
    configure('machine = "desk"')

    journal.ingest(new(cwd=here.path).chat()).ok("merge", other.db)

    assert projects_of(journal) == [str(here.path)]
    assert len(journal.listed("--project", "shop")) == 2


def test_aliases_win(new, journal, clone, configure):
    main, sent, named, apart = (clone(name) for name in ("shop", "sent", "named", "apart"))
    journal.ingest(*(new(cwd=one.path).chat() for one in (main, sent, named, apart)))
    aliases = {sent.path: "/x/else", "/x/old": named.path, apart.path: apart.path}

    configure("[aliases]\n" + "".join(f"'{old}' = '{to}'\n" for old, to in aliases.items()))

    assert projects_of(journal.ingest()) == [str(apart.path), str(named.path), "/x/else"]
    assert len(journal.listed("--project", "named")) == 2


def test_the_config_turns_it_off_and_on(new, journal, clone, configure):
    journal.ingest(*(new(cwd=clone(name).path).chat() for name in ("shop", "b")))

    configure("fold_clones = false")
    assert len(projects_of(journal.ingest())) == 2
    configure("")
    assert len(projects_of(journal.ingest())) == 1
    configure('fold_clones = "no"')
    assert "`fold_clones` must be true or false" in journal.refuses("ingest")


def test_forgetting_one_clone_spares_the_others(new, journal, clone):
    kept, going = (new(cwd=clone(name).path).chat() for name in ("shop", "secret-client"))
    journal.ingest(kept, going)

    journal.ok("forget", "--project", "secret-client", "--yes")

    assert journal.listed() == [kept.id]
    assert b"secret-client" not in journal.bytes_on_disk()


def test_a_project_loses_the_path_of_a_forgotten_clone(new, journal, clone):
    going, kept = (new(cwd=clone(name).path).chat() for name in ("secret/shop", "copy"))

    journal.ingest(going, kept).ok("forget", going.id, "--yes")

    assert journal.only_session().project_name == "copy"
    assert b"secret/shop" not in journal.bytes_on_disk()


def test_an_ingest_starts_no_git(new, journal, clone, git, stand_in, home):
    sessions = [new(cwd=clone(name).path).chat() for name in ("shop", "b")]
    git.unlink()
    stand_in("git", f"open({str(home / 'ran')!r}, 'w')")

    assert len(projects_of(journal.ingest(*sessions))) == 1
    assert not (home / "ran").exists()
