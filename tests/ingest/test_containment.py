"""Whatever one session raises, the others go on."""

import shutil
from random import Random

import pytest

from journal.derive import finalizer, parse_step
from journal.derive.session_parser import SessionParser
from journal.store import staleness
from journal.store.archive_writer import ArchiveWriter
from journal.store.row_writer import RowWriter
from tests import harm
from tests.driver import Journal, memory_limit, posix_only

MIB = 2**20
# Each stage of the work, with how to tell from its arguments whose turn it is.
STAGES = {
    "reading": (SessionParser, "add", lambda parser, record: record.session_id),
    "storing": (RowWriter, "write", lambda writer, batch: batch.session_id),
    "finalizing": (finalizer.Finalizer, "_save", lambda finalizer, session, *rest: session.ref.id),
    "archiving": (ArchiveWriter, "add", lambda writer, key, *rest: key.session.id),
}


@pytest.fixture
def bug(monkeypatch):
    """Makes one stage raise for one session, until the list that it returns is cleared."""

    def plant(stage, transcript, error):
        owner, name, whose = STAGES[stage]
        real, errors = getattr(owner, name), [error]

        def faulty(*arguments, **options):
            result = real(*arguments, **options)
            if errors and whose(*arguments) == transcript.id:
                errors.append(error)
                raise error
            return result

        monkeypatch.setattr(owner, name, faulty)
        return errors

    return plant


@pytest.mark.parametrize("error", [ZeroDivisionError(), MemoryError()], ids=["bug", "memory"])
@pytest.mark.parametrize("stage", STAGES)
def test_it_is_named_once_and_retried(new, journal, other, bug, stage, error):
    first, bad, last = (new().chat().save() for _ in range(3))
    errors = bug(stage, bad, error)

    outcome = journal.run("ingest", "--quiet")

    assert outcome.status == 1 and outcome.err.count("\n") == 1 and str(bad.path) in outcome.err
    assert sorted(journal.listed()) == [first.id, last.id]
    assert journal.run("ingest", "--quiet") == (0, "", "") and journal.run("doctor").status == 1
    errors.clear()
    assert journal.ingest().derived() == other.ingest().derived()
    journal.ok("doctor", "--deep")


@pytest.mark.parametrize("stage", ["reading", "storing", "finalizing"])
def test_its_old_rows_stay_when_an_upgrade_fails_on_it(new, journal, bug, stage):
    _, bad, _ = (new().chat().save() for _ in range(3))
    before = journal.ingest().derived()
    harm.raise_reader_version(journal)
    bug(stage, bad, ZeroDivisionError())

    assert journal.run("ingest").status == 1

    assert journal.derived() == before
    journal.assert_sound()


def test_and_when_it_fails_half_way_through_a_long_one(new, journal, monkeypatch):
    long, _ = harm.padded(new().chat(), Random(1), 5_000_000).prompt("last"), new().chat().save()
    before, run = journal.ingest(long).derived(), parse_step.run
    harm.raise_reader_version(journal)

    def fail_after_the_first_step(db, job):
        if job.checkpoint:
            raise ZeroDivisionError
        return run(db, job)

    monkeypatch.setattr(parse_step, "STEP_BYTES", 100_000)
    monkeypatch.setattr(parse_step, "run", fail_after_the_first_step)

    assert journal.run("ingest").status == 1 and journal.derived() == before


def test_lack_of_memory_is_tried_on_every_run(transcript, journal, bug):
    errors = bug("reading", transcript.chat().save(), MemoryError())
    for _ in range(staleness.MAX_FAILURES + 1):
        journal.run("ingest")

    errors.clear()

    assert journal.ingest().listed() == [transcript.id]


def test_a_bug_is_not_met_again_on_every_run(transcript, journal, bug):
    errors = bug("reading", transcript.chat().save(), ZeroDivisionError())
    for _ in range(staleness.MAX_FAILURES):
        journal.run("ingest")

    def is_tried():
        before = len(errors)
        journal.run("ingest")
        return len(errors) > before

    assert not is_tried()
    harm.make_days_pass(journal)
    assert is_tried() and not is_tried()
    transcript.prompt("more").save()
    assert is_tried()


@posix_only
def test_a_line_that_needs_too_much_memory_is_passed_over_until_there_is_enough(new, journal):
    content = "a 🎉 line\n" * (57 * MIB // 21)
    huge = new().chat().tool("Write", {"file_path": "/x/app/big", "content": content}).save()
    healthy = new().chat("a wombat").save()
    assert 56 * MIB < huge.path.stat().st_size < 58 * MIB

    outcome = journal.spawn("ingest", preexec_fn=memory_limit(400))

    assert outcome.status == 1 and outcome.err.count("\n") == 1
    assert f"{huge.path}: there was not enough memory" in outcome.err
    assert journal.found("wombat") == [healthy.id]
    assert journal.spawn("ingest", "--quiet", preexec_fn=memory_limit(400)) == (0, "", "")
    shutil.copy(journal.db, copy := journal.db.with_name("copy.db"))
    forgot = Journal(copy).spawn("forget", huge.id, "--yes", preexec_fn=memory_limit(400))
    assert forgot.status == 0 and b"/x/app/big" not in Journal(copy).everything_held()
    assert journal.spawn("ingest", "--quiet") == (0, "", "")
    assert journal.session(huge).tool_call_count == 1
    journal.ok("doctor")


def test_a_session_that_cannot_be_indexed_can_be_forgotten(new, journal, bug):
    bad, _ = new().chat("xyzzy").save(), new().chat().save()
    bug("reading", bad, MemoryError())
    journal.run("ingest")

    journal.ok("forget", bad.id[:8], "--yes")

    assert b"xyzzy" not in journal.ingest().everything_held()
    journal.ok("doctor", "--deep")


@posix_only
def test_a_56_mib_prompt_is_cut_to_size_within_400_mb(transcript, journal):
    words = "wombat \ud83d " + "a 🎉 line\n" * (56 * MIB // 21)
    transcript.prompt(words).reply().save()

    assert journal.spawn("ingest", "--quiet", preexec_fn=memory_limit(400)) == (0, "", "")

    (prompt, _) = journal.json("show", transcript.id)["entries"]
    assert prompt["is_truncated"] and MIB - 4 < len(prompt["text"].encode()) <= MIB
    assert "cut at 1 MiB" in journal.ok("export", transcript.id)
    assert journal.restored(transcript) == transcript.bytes()


@pytest.mark.parametrize(
    "tree", ["messages", "messages_fts_data", "sessions", "stale_sessions", "derivations"]
)
def test_a_bad_page_in_what_is_derived_keeps_nothing_out_of_the_archive(new, journal, tree):
    going_on = new().chat()
    harm.zero_leaf(journal.ingest(going_on), tree, half=0)
    transcripts = [going_on.prompt("more").save(), new().chat().save()]

    outcome = journal.run("ingest")

    assert outcome.status and "doctor --repair" in outcome.err
    assert journal.column("SELECT size FROM archive_files") == [len(t.bytes()) for t in transcripts]


def test_a_bad_page_is_not_recorded_as_a_lack_of_memory(transcript, journal):
    harm.zero_leaf(journal.ingest(transcript.chat()), "summaries", half=0)
    transcript.prompt("more").save()

    assert journal.run("ingest").status

    assert journal.column("SELECT kind FROM problems") == ["damaged_database"]


@pytest.mark.parametrize(
    ("tree", "half"),
    [("archive_chunks", 0), ("sightings", 0), ("marks", 0), ("marks", 1), ("sqlite_schema", 0)],
)
def test_a_journal_that_cannot_archive_has_a_spare_do_so_until_the_repair(new, journal, tree, half):
    old, doomed = new().chat(), new().chat("xyzzy")
    journal.ingest(old, doomed).ok("forget", doomed.id, "--yes")
    harm.zero_block(journal, harm.pages_of(journal, tree)[0], half)
    # As if it had been copied to a new machine.
    journal.db.with_suffix(".db.lock").unlink()
    late = new().chat("a wombat").save()

    outcome = journal.run("ingest")

    assert outcome.status and "doctor --repair" in outcome.err and ".rescue" in outcome.err
    assert b"xyzzy" not in journal.bytes_on_disk() and journal.run("doctor").status == 1
    late.path.unlink()
    journal.ok("doctor", "--repair", "--yes")
    assert sorted(journal.listed()) == [old.id, late.id] and journal.restored(late) == late.bytes()
    assert not list(journal.db.parent.glob("*rescue*"))
