import shutil

import pytest

from tests.driver import Journal


@pytest.fixture
def on(projects, configure):
    """Ingests as if on a machine that has only these transcripts."""

    def ingest(journal, *transcripts):
        shutil.rmtree(projects)
        projects.mkdir()
        configure(f'machine = "{journal.db.parent.name}"')
        journal.ingest(*transcripts)
        configure("")

    return ingest


def test_it_works_both_ways_again_and_again_and_only_reads(new, journal, other, on):
    ours, theirs = new().chat(), new().chat()
    on(journal, ours)
    on(other, theirs, theirs.delegate("look"))
    before = other.bytes_on_disk()

    assert journal.json("merge", other.db)["sessions_added"] == 1
    assert other.bytes_on_disk() == before
    other.ok("merge", journal.db)
    merged = journal.derived()

    assert "Added 0 sessions and 0 marks" in journal.ok("merge", other.db)
    assert journal.derived() == merged == other.derived()
    assert journal.listed("--machine", "other") == [theirs.id]
    journal.assert_sound()


def test_a_session_continued_on_both_machines_keeps_both(new, journal, other, on):
    here, there = new("same").prompt("start"), new("same").prompt("start")
    on(journal, here.prompt("on the laptop"))
    on(other, there.at("2026-03-03T10:00:00Z").prompt("on the desktop"))

    journal.ok("merge", other.db)
    other.ok("merge", journal.db)

    assert journal.prompts() == other.prompts() == ["start", "on the laptop", "on the desktop"]


def test_the_later_mark_wins_and_differing_notes_are_both_kept(transcript, journal, other):
    for one in (journal, other):
        one.ingest(transcript.chat()).ok("star", "0")
        one.ok("note", "0", f"from {one.db.parent.name}")
    other.ok("star", "0", "--remove")

    journal.ok("merge", other.db)

    (session,) = journal.json("list")
    assert (session["is_starred"], session["notes"]) == (False, ["from data", "from other"])
    assert journal.found("other", "--in", "note") == [transcript.id]


def test_what_was_forgotten_here_is_never_imported(transcript, journal, other):
    other.ingest(transcript.chat("xyzzy")).ok("note", "0", "xyzzy")
    journal.ingest().ok("forget", "0", "--yes")

    journal.ok("merge", other.db)

    assert journal.listed("--all") == [] and b"xyzzy" not in journal.bytes_on_disk()


@pytest.mark.parametrize(("answer", "is_kept"), [("y\n", False), ("n\n", True), ("", True)])
def test_it_asks_before_erasing_what_was_forgotten_there(
    transcript, journal, other, answer, is_kept
):
    journal.ingest(transcript.chat("xyzzy"))
    other.ingest().ok("forget", "0", "--yes")

    outcome = journal.run("merge", other.db, stdin=answer)

    assert outcome.status == 0 and "Erase here too?" in outcome.err
    assert bool(journal.ingest().listed()) == (b"xyzzy" in journal.bytes_on_disk()) == is_kept


def test_it_says_what_it_will_keep_out(transcript, journal, other):
    other.ingest(transcript.chat()).ok("forget", "0", "--yes")

    assert transcript.id in journal.run("merge", other.db).err
    assert journal.ingest().listed() == []


def test_a_backup_merged_into_a_new_journal_is_of_this_machine(transcript, journal, other):
    other.ingest(transcript.chat()).ok("backup", "copy.db")
    transcript.path.unlink()

    journal.ok("merge", "copy.db")

    assert journal.ingest().only_session().source_missing


def test_a_backup_put_to_use_elsewhere_is_another_machine(new, journal, other, on):
    on(journal, ours := new().chat())
    other.db.parent.mkdir()
    journal.ok("backup", other.db)
    on(other, theirs := new().chat())

    journal.ok("merge", other.db)

    assert journal.listed("--machine", "data") == [ours.id]
    assert journal.listed("--machine", "other") == [theirs.id]


def test_only_another_journal_is_taken(journal, home):
    (home / "notes.txt").write_text("not a database\n" * 50)
    journal.ingest()

    assert "this journal itself" in journal.refuses("merge", journal.db)
    assert "no journal to merge" in journal.refuses("merge", "nowhere.db")
    assert "not a database" in journal.refuses("merge", "notes.txt")


def test_two_halves_of_the_corpus_merge_into_the_whole(corpus, corpus_projects, tmp_path):
    halves = [Journal(tmp_path / "even.db"), Journal(tmp_path / "odd.db")]
    for number, path in enumerate(sorted(p for p in corpus_projects.rglob("*") if p.is_file())):
        copy = tmp_path / f"{number % 2}/projects" / path.relative_to(corpus_projects)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)
    for number, half in enumerate(halves):
        assert half.spawn("ingest", tmp_path / f"{number}/projects").status == 0

    assert halves[0].spawn("merge", halves[1].db).status == 0

    assert halves[0].derived(without=["machine"]) == corpus.derived(without=["machine"])
