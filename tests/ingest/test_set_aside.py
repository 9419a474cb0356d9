"""Transcripts that Claude Code has renamed to get them out of the way."""

from unittest import mock

import pytest

from journal.agents.claude_code import layout
from tests import harm

ORPHANED, SUPERSEDED = ".orphaned-1772445600000-ab12.jsonl", ".jsonl.superseded-1772445600000"
either = pytest.mark.parametrize("ending", [ORPHANED, SUPERSEDED])


def set_aside(transcript, ending=ORPHANED):
    """Renames the file, and starts the transcript afresh."""
    copy = transcript.save().path.rename(transcript.path.with_name(transcript.id + ending))
    transcript.records = []
    return copy


def ingest_as_released(journal):
    """Earlier releases took an orphaned file for a session."""
    with mock.patch.object(layout, "original_name", lambda name: name):
        journal.ingest()
    harm.raise_reader_version(journal)


@either
@pytest.mark.parametrize("was_read_before", [False, True])
def test_it_is_a_generation_of_its_session(transcript, journal, ending, was_read_before):
    transcript.prompt("wombat").reply()
    if was_read_before:
        journal.ingest(transcript)
    set_aside(transcript, ending)

    journal.ingest(transcript.prompt("quokka"))

    assert journal.only_session().id == transcript.id
    assert journal.prompts() == ["wombat", "quokka"]
    assert journal.column("SELECT name FROM archive_files") == [transcript.path.name] * 2


@either
def test_one_that_is_alone_is_the_session(transcript, journal, ending):
    whole = transcript.chat().bytes()
    set_aside(transcript, ending)

    assert journal.ingest().listed() == [transcript.id] and journal.restored(transcript) == whole


@either
def test_the_hook_reads_it(transcript, journal, ending):
    set_aside(transcript.prompt("wombat"), ending)

    assert journal.hook(transcript.prompt("quokka")).prompts() == ["wombat", "quokka"]


@either
def test_forget_covers_it(transcript, journal, ending):
    copy = set_aside(transcript.prompt("wombat"), ending)
    journal.ingest(transcript.chat())

    said = journal.run("forget", transcript.id, "--yes")

    assert b"wombat" not in journal.ingest().everything_held()
    assert copy.name in said.out + said.err


@either
def test_exclude_covers_it(transcript, journal, configure, ending):
    configure('exclude = ["/x/app"]')
    set_aside(transcript.prompt("wombat"), ending)

    assert b"wombat" not in journal.ingest(transcript.chat()).everything_held()


@pytest.mark.parametrize("is_still_there", [True, False])
def test_an_upgrade_joins_one_that_was_stored_as_a_session(transcript, journal, is_still_there):
    copy = set_aside(transcript.prompt("wombat").reply())
    transcript.prompt("quokka").save()
    ingest_as_released(journal)
    assert journal.listed("--all") == [transcript.id, copy.stem]
    journal.ok("tag", copy.stem, "keep")
    journal.ok("note", copy.stem, "numbat")
    if not is_still_there:
        copy.unlink()

    journal.ingest()

    assert journal.only_session().id == transcript.id
    assert journal.prompts() == ["wombat", "quokka"]
    assert journal.found("numbat", "--all", "--tag", "keep") == [transcript.id]
    journal.assert_sound()


def test_a_merge_joins_it_too(transcript, journal, other):
    copy = set_aside(transcript.prompt("wombat"))
    ingest_as_released(other)
    copy.unlink()

    for _ in range(2):
        journal.ingest(transcript).ok("merge", other.db)

    assert journal.only_session().id == transcript.id and journal.prompts() == ["wombat"]


def test_one_that_was_forgotten_as_a_session_stays_forgotten(transcript, journal):
    copy = set_aside(transcript.prompt("wombat"))
    transcript.prompt("quokka").save()
    with mock.patch.object(layout, "original_name", lambda name: name):
        journal.ingest().ok("forget", copy.stem, "--yes")
    harm.raise_reader_version(journal)

    assert journal.ingest().prompts() == ["quokka"]
    assert b"wombat" not in journal.everything_held()


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_a_backup_from_before_the_joining_can_be_replaced(transcript, journal, home, is_forgotten):
    copy = set_aside(transcript.prompt("wombat").reply())
    transcript.prompt("quokka").save()
    ingest_as_released(journal)
    journal.ok("tag", copy.stem, "keep")
    journal.ok("backup", home / "b.db")
    journal.ingest()
    if is_forgotten:
        journal.ok("forget", transcript.id, "--yes")

    journal.ok("backup", home / "b.db", "--force")

    assert list(home.glob("b.db.kept*")) == []
