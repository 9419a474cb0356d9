"""A journal stored by a release opens, whole, in this one. Its sources are gone."""

from hashlib import sha256

import pytest

from tests import harm
from tests.driver import ROOT, Journal, files_in
from tests.releases.history import FORGOTTEN, FORGOTTEN_WORD, HOLDER, MAIN, REWRITTEN, WORDS


def _as_it_is(old, other):
    return old


def _ingested(old, other):
    return old.ingest()


def _rebuilt(old, other):
    old.ok("ingest", "--rebuild")
    return old


def _merged(old, other):
    other.ok("merge", old.db)
    return other


@pytest.fixture(params=["journal", "backup"])
def old(request, release, home):
    return release.unpack(request.param, home / "old/journal.db")


@pytest.mark.parametrize("use", [_as_it_is, _ingested, _rebuilt, _merged])
def test_it_is_whole(release, old, other, use, tmp_path):
    counted = "SELECT id, user_messages, tool_call_count, title FROM sessions ORDER BY id"
    sessions = old.rows(counted)
    sources = files_in(release.unpack_sources(tmp_path / "was") / "projects")

    journal = use(old, other)

    assert journal.rows(counted) == sessions
    assert {word: journal.found(word) for word in WORDS} == {w: [id] for w, id in WORDS.items()}
    main = journal.json("show", MAIN)
    assert (main["is_starred"], main["tags"]) == (True, ["zoo"])
    for id in journal.column("SELECT id FROM sessions WHERE kind = 'main'"):
        journal.ok("restore", id, "--to", tmp_path / "projects")
    # The line that summarised the forgotten session is blank, and all else is as it was.
    (holder,) = (path for path in sources if path.stem == HOLDER)
    summary, _, rest = sources[holder].partition(b"\n")
    sources[holder] = b" " * len(summary) + b"\n" + rest
    kept = {path: data for path, data in sources.items() if path.stem != FORGOTTEN}
    assert files_in(tmp_path / "projects") == kept
    assert journal.json("restore", REWRITTEN, "--to", "again")[0]["other_generations"] == 1
    journal.assert_sound()


@pytest.mark.parametrize("use", [_ingested, _merged])
def test_what_it_forgot_stays_out_when_the_sources_return(release, old, other, use, home):
    journal = use(old, other)
    release.unpack_sources(home)

    journal.ingest()

    assert FORGOTTEN_WORD.encode() not in journal.everything_held()


def test_an_ingest_gives_it_the_rows_of_a_new_journal(old, home, projects):
    merged = Journal(home / "new/journal.db")
    merged.ok("merge", old.db)

    observed = ["source_missing"]
    assert old.ingest().derived(without=observed) == merged.derived(without=observed)


@pytest.mark.parametrize("tree", ["sessions_root", "sightings", "archive_files"])
def test_one_bad_page_does_not_keep_it_from_being_migrated(release, home, tree):
    old = release.unpack("journal", home / "old/journal.db")
    harm.zero_leaf(old, tree, half=0)

    old.run("list")

    assert old.value("PRAGMA user_version") == len(list((ROOT / "migrations").glob("*.sql")))


def test_its_subagents_are_forgotten_with_their_parent(old):
    old.ok("forget", MAIN, "--yes")

    assert b"quokka" not in old.bytes_on_disk()


def test_its_migrations_are_not_edited(release):
    for name, digest in release.said["migrations"].items():
        text = (ROOT / "migrations" / name).read_text(encoding="utf-8")
        assert sha256(text.encode()).hexdigest() == digest, f"{name} is released: add another"
