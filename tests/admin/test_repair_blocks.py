"""A 4 KiB block is zeroed in each table and index of a journal whose sources are gone."""

import shutil
import sqlite3
from contextlib import closing
from itertools import count
from random import Random
from types import SimpleNamespace

import pytest

from journal.store import migrations
from tests import generator, harm
from tests.builder import Transcript
from tests.driver import Journal, files_in

SESSIONS = 30

with closing(sqlite3.connect(":memory:", isolation_level=None)) as _db:
    migrations.apply(_db)
    TREES = [name for (name,) in _db.execute("SELECT name FROM sqlite_master WHERE rootpage")]


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder, random, numbers = tmp_path_factory.mktemp("thirty"), Random(11), count()
    projects, journal = folder / "projects", Journal(folder / "journal.db")

    def new():
        number = next(numbers)
        cwd = f"/x/app{number % 3}"
        transcript = Transcript(projects, f"s{number:02d}", cwd).chat(f"marker{number:02d} please")
        return harm.padded(generator.grow(transcript, random, 15), random, number % 5 * 6000)

    mains, doomed = [new() for _ in range(SESSIONS)], new().prompt("xyzzy")
    agent = mains[0].delegate("look").reply()
    mains[0].side_file("out.txt", b"side")
    mains[1].note("summary", summary="xyzzy", leafUuid=doomed.last_uuid)
    for transcript in (*mains, agent, doomed):
        transcript.save()
    journal.ok("ingest", projects)
    journal.ok("forget", doomed.id, "--yes")
    for command in (["star", "s02"], ["tag", "s03", "keep"], ["note", "s04", "a note"]):
        journal.ok(*command)
    for transcript in mains:
        journal.ok("restore", transcript.id, "--to", folder / "was")
    shutil.rmtree(projects)
    journal.run("ingest", projects)
    return SimpleNamespace(
        db=journal.db, files=files_in(folder / "was"), rows=journal.derived(), doomed=doomed
    )


@pytest.fixture
def copy(sound, journal):
    journal.db.parent.mkdir()
    shutil.copy(sound.db, journal.db)
    return journal


def assert_repairs(journal, sound, home):
    marks = set(Journal(sound.db).rows("SELECT * FROM current_marks"))

    outcome = journal.run("doctor", "--repair", "--yes", "--json")

    report = outcome.json()
    journal.assert_sound()
    assert len(journal.listed("--all")) >= 27
    assert outcome.status == (not report["ok"])
    # What it says is lost is lost, and all else comes back byte for byte.
    for id in journal.listed("--all"):
        journal.run("restore", id, "--to", home / "now")
    now = files_in(home / "now")
    differing = {path.as_posix() for path, data in sound.files.items() if now.get(path) != data}
    assert differing == {loss["file"] for loss in report["lost"]}
    assert journal.derived() == sound.rows or report["lost"]
    assert journal.rows(
        "SELECT text FROM messages WHERE text LIKE 'marker%' ORDER BY session_id"
    ) == [(f"marker{number:02d} please",) for number in range(SESSIONS)]
    assert set(journal.rows("SELECT * FROM current_marks")) == marks
    sound.doomed.save()
    journal.run("ingest", sound.doomed.projects)
    shutil.rmtree(sound.doomed.projects)
    assert sound.doomed.id not in journal.listed("--all")


@pytest.mark.parametrize("tree", TREES)
def test_a_block_of_each_table_and_index(copy, sound, home, tree):
    blocks = [(page, half) for page in harm.pages_of(copy, tree) for half in (0, 1)]
    in_use = [block for block in blocks if any(harm.read_block(copy, *block))]
    harm.zero_block(copy, *Random(tree).choice(in_use))

    assert_repairs(copy, sound, home)


@pytest.mark.parametrize("half", [0, 1])
@pytest.mark.parametrize(
    "tree",
    "archive_chunks archive_files sightings sessions marks machines journal_state derivations "
    "sqlite_schema".split(),
)
def test_either_half_of_a_leaf_that_all_else_depends_on(copy, sound, home, tree, half):
    harm.zero_leaf(copy, tree, half)

    assert_repairs(copy, sound, home)


@pytest.mark.parametrize("half", [0, 1])
@pytest.mark.parametrize("tree", ["sqlite_schema", "archive_chunks", "messages", "record_keys"])
def test_a_block_that_leads_to_others(copy, sound, home, tree, half):
    harm.zero_block(copy, harm.pages_of(copy, tree, "internal")[0], half)

    assert_repairs(copy, sound, home)


@pytest.mark.parametrize("tree", ["archive_chunks", "sightings", "sessions", "sqlite_schema"])
def test_a_leaf_is_overwritten_with_noise(copy, sound, home, tree):
    page = harm.pages_of(copy, tree, "leaf")[-1]
    harm.overwrite(copy, (page - 1) * harm.PAGE, Random(tree).randbytes(harm.BLOCK))

    assert_repairs(copy, sound, home)


def test_the_file_is_a_page_short(copy, sound, home):
    copy.db.write_bytes(copy.db.read_bytes()[: -harm.PAGE])

    assert_repairs(copy, sound, home)


@pytest.mark.parametrize("half", [0, 1])
@pytest.mark.parametrize("tree", ["archive_chunks", "sightings", "sessions"])
def test_a_merge_takes_all_that_can_be_read(copy, other, tree, half):
    harm.zero_leaf(copy, tree, half)
    before = copy.db.read_bytes()

    outcome = other.run("merge", copy.db)

    assert outcome.status == bool(outcome.err.count("warning")) and str(other.db) not in outcome.err
    assert [other.found(f"marker{n:02d}") for n in range(SESSIONS)] == [
        [f"s{n:02d}"] for n in range(SESSIONS)
    ]
    assert copy.db.read_bytes() == before
    other.assert_sound()
