"""Files that grow, shrink, vanish or cannot be read."""

import gc
import os
import shutil
from random import Random

import pytest

from journal.derive import parse_step
from journal.model.sources import Unit
from tests import generator
from tests.builder import line
from tests.driver import Journal, bound_by_permissions, posix_only


def test_an_unchanged_file_is_not_opened(transcript, journal, monkeypatch):
    journal.ingest(transcript.chat())
    opened, real_open = [], os.open
    monkeypatch.setattr(os, "open", lambda path, *a: opened.append(path) or real_open(path, *a))

    report = journal.json("ingest")
    assert (report["files_seen"], report["files_read"], opened) == (1, 0, [])

    transcript.prompt("more").save()
    assert journal.json("ingest")["bytes_read"] == len(line(transcript.records[-1]))
    assert opened == [str(transcript.path)]


def test_the_list_of_files_takes_no_memory_while_rows_are_derived(transcript, journal, monkeypatch):
    units_alive, real_run = [], parse_step.run

    def run(db, job):
        gc.collect()
        units = (one for one in gc.get_objects() if type(one) is Unit)
        units_alive.append(sum(unit.path == str(transcript.path) for unit in units))
        return real_run(db, job)

    monkeypatch.setattr(parse_step, "run", run)
    journal.ingest(transcript.chat())

    assert units_alive == [0]


def test_ingest_writes_nothing_under_a_source(transcript, journal, home):
    def listing():
        return {path: path.stat().st_mtime_ns for path in (home / ".claude").rglob("*")}

    transcript.chat().save()
    before = listing()
    journal.ingest()

    assert listing() == before


def test_a_deleted_file_takes_nothing_out(transcript, journal):
    before = journal.ingest(transcript.chat()).messages()

    transcript.path.unlink()
    journal.ingest().ok("ingest", "--rebuild")

    assert journal.messages() == before
    assert journal.only_session().source_missing
    assert not journal.ingest(transcript).only_session().source_missing


def test_a_file_cut_to_a_stub_takes_nothing_out(transcript, journal):
    journal.ingest(transcript.prompt("one").prompt("two").prompt("three"))

    del transcript.records[1:]
    assert journal.ingest(transcript).prompts() == ["one", "two", "three"]

    assert journal.ingest(transcript.prompt("four")).prompts() == ["one", "two", "three", "four"]
    journal.assert_sound()


def test_a_file_replaced_by_one_of_the_same_size_and_time(transcript, journal):
    journal.ingest(transcript.prompt("first"))
    status = transcript.path.stat()

    transcript.prompt("other", parentUuid=None).records.pop(0)
    os.utime(transcript.save().path, ns=(status.st_atime_ns, status.st_mtime_ns))

    assert transcript.path.stat().st_size == status.st_size
    assert journal.ingest().prompts() == ["first", "other"]


def test_the_generation_that_goes_on_longest_names_the_session(new, journal):
    old = new("same").chat().title("Old").note("relocated", relocatedCwd="/x/old")
    rewritten = new("same").chat().chat().title("New").note("relocated", relocatedCwd="/x/new")

    session = journal.ingest(old).ingest(rewritten).only_session()
    assert (session.title, session.project) == ("New", "/x/new")

    assert journal.ingest(new("same").title("A stub")).only_session().title == "A stub"


def test_an_emptied_file_leaves_the_journal_with_the_only_copy(transcript, journal):
    journal.ingest(transcript.chat())
    transcript.save(b"")

    assert journal.ingest().only_session().source_missing


def test_the_same_session_in_two_folders_is_one(new, journal):
    first = new("same").prompt("one")
    moved = new("same", folder="-x-moved").prompt("one").prompt("two")

    assert journal.ingest(first, moved).prompts() == ["one", "two"]
    assert journal.only_session().launch_dir == "-x-moved"


@pytest.mark.parametrize("named", ["../..", "..", ".", "file"])
def test_a_source_is_a_folder_at_any_level_or_a_file(transcript, journal, tmp_path, home, named):
    transcript.chat().delegate("look").save()
    relative = transcript.save().path.relative_to(home / ".claude")
    shutil.move(home / ".claude", tmp_path / "copy")
    path = tmp_path / "copy" / relative

    journal.ok("ingest", path if named == "file" else path.parent / named)

    assert journal.column("SELECT kind FROM sessions ORDER BY 1") == ["main", "subagent"]


@posix_only
def test_odd_files_neither_hang_nor_stop_the_rest(new, journal):
    good, locked = new().chat().save(), new().chat().save()
    folder = good.path.parent
    locked.path.chmod(0)
    (folder / "dangling.jsonl").symlink_to("nowhere")
    (folder / "loop.jsonl").symlink_to("loop.jsonl")
    (folder / "up").symlink_to("..")
    (folder / "folder.jsonl").mkdir()
    os.mkfifo(folder / "pipe.jsonl")

    def ingest():
        return journal.spawn("ingest", "--quiet", preexec_fn=bound_by_permissions)

    assert ingest() == (1, "", f"warning: Cannot read {locked.path}: Permission denied.\n")
    assert journal.listed() == [good.id]
    assert ingest() == (0, "", "")
    assert journal.run("doctor").status == 1

    locked.path.chmod(0o600)
    assert ingest() == (0, "", "")
    assert (len(journal.listed()), journal.run("doctor").status) == (2, 0)


def test_a_source_that_has_gone_is_reported_once(transcript, journal, projects):
    journal.ingest(transcript.chat())
    shutil.rmtree(projects)

    first = journal.run("ingest", "--quiet")

    assert first.status == 1 and str(projects) in first.err
    assert journal.run("ingest", "--quiet") == (0, "", "")
    assert journal.listed() == [transcript.id]


@pytest.mark.parametrize("seed", range(12))
def test_one_result_however_it_arrived(new, journal, other, tmp_path, monkeypatch, seed):
    random = Random(seed)
    transcripts = generator.history(new, random)
    pieces = []
    for transcript in transcripts:
        size = len(transcript.bytes())
        cuts = sorted([*random.sample(range(size), 4), size])
        times = sorted(random.random() for _ in cuts)
        pieces += [(at, cut, transcript) for at, cut in zip(times, cuts, strict=True)]

    for _, cut, transcript in sorted(pieces, key=lambda piece: piece[0]):
        transcript.save(transcript.bytes()[:cut])
        assert journal.run("ingest", "--quiet", "--strict") == (0, "", "")

    at_once = other.ingest().derived()
    assert len(at_once["sessions"]) == len(transcripts)
    assert journal.derived() == at_once
    journal.assert_sound()
    assert journal.ingest(*transcripts).derived() == at_once
    journal.ok("ingest", "--rebuild")
    assert journal.derived() == at_once
    monkeypatch.setattr(parse_step, "STEP_BYTES", 700)
    assert Journal(tmp_path / "stepped.db").ingest().derived() == at_once


def test_a_transcript_that_is_deleted_after_its_folder_moved_is_missing(transcript, journal, home):
    journal.ingest(transcript.chat())
    (home / ".claude").rename(home / "moved")
    journal.run("ingest", home / "moved")
    assert not journal.only_session().source_missing

    next((home / "moved").rglob("*.jsonl")).unlink()
    journal.run("ingest", home / "moved")

    assert journal.only_session().source_missing


@pytest.mark.parametrize("is_deleted_first", [False, True])
def test_so_is_one_on_a_machine_that_was_renamed(new, journal, other, configure, is_deleted_first):
    stays, goes = new().chat(), new().chat()
    configure('machine = "before"')
    other.ingest(stays, goes).ok("backup", "copy.db")
    configure('machine = "after"')
    journal.ok("merge", "copy.db")
    if not is_deleted_first:
        journal.ingest()

    goes.path.unlink()

    for one in (journal.ingest(), other.ingest()):
        assert (one.session(stays).source_missing, one.session(goes).source_missing) == (0, 1)


@posix_only
def test_a_folder_that_two_sources_lead_to_is_read_once(transcript, journal, projects, home):
    transcript.chat().save()
    (home / "link").symlink_to(projects)

    report = journal.json("ingest", projects, home / "link")

    assert (report["files_seen"], report["files_read"]) == (1, 1)
