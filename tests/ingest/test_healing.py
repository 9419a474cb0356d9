"""Damage in the archive is found, told once, and repaired from a source or a backup."""

from random import Random

import pytest

from journal.ingest import healing
from journal.store.archive_chunks import CHUNK_BYTES
from tests import harm
from tests.builder import TEN_O_CLOCK


def warnings(outcome):
    return [line for line in outcome.err.splitlines() if line.startswith("warning")]


@pytest.fixture
def three_chunks(transcript, journal):
    harm.padded(transcript.chat("a wombat"), Random(1), 2 * CHUNK_BYTES + 300_000)
    journal.ingest(transcript.prompt("a quokka"))
    return transcript


def test_a_bit_flips_in_a_sessions_history_and_it_goes_on(new, journal, typed):
    for number in range(9):
        typed(f"prompt {number}", "old", at=TEN_O_CLOCK + number)
    harm.flip_bit(journal.ingest(), "old", "history")
    typed("a wombat", "old", at=TEN_O_CLOCK + 99)
    another = new().chat("a quokka").save()

    (said,) = warnings(journal.run("ingest"))

    assert "history.jsonl (session old) was damaged, and is repaired" in said
    assert (journal.found("wombat"), journal.found("quokka")) == (["old"], [another.id])
    assert len(journal.prompts()) == 12 and journal.run("ingest", "-q") == (0, "", "")
    journal.assert_sound()


@pytest.mark.parametrize("half", [0, 1])
def test_a_block_of_a_live_chunk_is_zeroed_and_the_session_goes_on(new, journal, half):
    live = harm.padded(new().chat(), Random(1), 200_000)
    harm.zero_block(
        journal.ingest(live), harm.pages_of(journal, "archive_chunks", "overflow")[3], half
    )
    live.prompt("a wombat").save()
    another = new().chat("a quokka").save()

    (said,) = warnings(journal.run("ingest"))

    assert live.id in said and "repaired" in said
    assert (journal.restored(live), journal.restored(another)) == (live.bytes(), another.bytes())
    assert (journal.found("wombat"), journal.found("quokka")) == ([live.id], [another.id])
    assert journal.run("ingest", "-q") == (0, "", "")
    # With half 0, the chain of pages is broken, which SQLite cannot free.
    assert journal.run("doctor").status == (half == 0) == ("doctor --repair" in said)


def test_a_rebuild_heals_from_the_source(journal, three_chunks):
    before = journal.derived()
    harm.flip_bit(journal, three_chunks, chunk=2)

    outcome = journal.run("ingest", "--rebuild")

    assert outcome.status == 0 and "is repaired" in outcome.err
    assert journal.derived() == before and journal.restored(three_chunks) == three_chunks.bytes()
    assert journal.value("SELECT count(*) FROM archive_chunks") == 3
    journal.assert_sound()


def test_without_the_source_the_sound_chunks_and_the_rows_stay(journal, three_chunks):
    before = journal.derived(without=["source_missing"])
    three_chunks.path.unlink()
    harm.flip_bit(journal, three_chunks, chunk=2)

    (said,) = warnings(journal.run("ingest", "--rebuild"))

    assert three_chunks.id in said and "doctor --repair" in said
    assert journal.derived(without=["source_missing"]) == before
    assert journal.run("doctor").status == 1 and journal.run("ingest", "-q") == (0, "", "")
    journal.run("doctor", "--repair", "--yes")
    sound_chunks = three_chunks.bytes()[: 2 * CHUNK_BYTES]
    assert journal.restored(three_chunks) == sound_chunks[: sound_chunks.rindex(b"\n") + 1]
    assert journal.derived(without=["source_missing"]) == before


def test_a_source_that_was_cut_mends_what_it_can_and_takes_no_rows(transcript, journal):
    journal.ingest(transcript.chat("a wombat").prompt("a quokka"))
    harm.flip_bit(journal, transcript)
    transcript.records.pop()

    transcript.prompt("a numbat").save()
    journal.run("ingest")
    journal.run("ingest", "--rebuild")

    assert journal.prompts() == ["a wombat", "thanks", "a quokka", "a numbat"]


def test_the_first_ingest_of_a_day_finds_rot_while_the_source_is_there(transcript, journal):
    harm.flip_bit(journal.ingest(transcript.chat()), transcript)
    assert journal.run("ingest", "-q") == (0, "", "")
    harm.make_days_pass(journal)

    outcome = journal.run("ingest", "-q")

    assert outcome.status == 0 and "is repaired" in outcome.err
    transcript.path.unlink()
    assert journal.restored(transcript) == transcript.bytes()


def test_each_day_checks_the_next_slice_until_all_is_checked(new, journal, monkeypatch):
    monkeypatch.setattr(healing, "MIN_SLICE_BYTES", 1)
    transcripts = [new().chat() for _ in range(2 * healing.CYCLE_DAYS)]
    journal.ingest(*transcripts)
    for transcript in transcripts:
        transcript.path.unlink()
    journal.ingest()
    for transcript in transcripts:
        harm.flip_bit(journal, transcript)

    found = []
    for _ in range(healing.CYCLE_DAYS):
        harm.make_days_pass(journal)
        found.append(len(warnings(journal.run("ingest"))))

    assert found == [2] * healing.CYCLE_DAYS


@pytest.mark.parametrize("is_known", [False, True])
@pytest.mark.parametrize("is_a_turn_older", [False, True])
def test_merging_a_backup_mends_a_session(transcript, journal, is_a_turn_older, is_known):
    journal.ingest(transcript.chat()).ok("backup", "copy.db")
    backed_up = transcript.bytes()
    if is_a_turn_older:
        journal.ingest(transcript.prompt("a wombat"))
    prompts = journal.prompts()
    transcript.path.unlink()
    harm.flip_bit(journal, transcript)
    if is_known:
        assert journal.run("ingest", "--rebuild").status == 1

    journal.ok("merge", "copy.db")

    journal.ok("doctor", "--deep")
    assert journal.restored(transcript) == backed_up
    journal.ok("ingest", "--rebuild")
    assert journal.prompts() == prompts
    assert ("lost bytes" in journal.checks()) == is_a_turn_older


def test_restore_passes_over_a_damaged_generation_and_says_so(transcript, journal, home):
    journal.ingest(transcript.chat())
    transcript.records = []
    harm.flip_bit(journal.ingest(transcript.prompt("a new start")), transcript)

    outcome = journal.run("restore", transcript.id, "--to", "out")

    assert outcome.status == 1 and "doctor --repair" in outcome.err
    assert (home / "out" / transcript.path.name).read_bytes() == transcript.bytes()
