import pytest


def test_a_starred_session_is_never_hidden_as_trivial(transcript, journal):
    journal.ingest(transcript.prompt("hi")).ok("star", transcript.id)
    assert journal.listed() == journal.listed("--starred") == [transcript.id]
    assert "**hi**" in journal.ok("digest", "2026-03-02")

    journal.ok("star", transcript.id, "--remove")
    assert journal.listed() == []


def test_tags(transcript, journal):
    journal.ingest(transcript.chat())

    assert journal.ok("tag", transcript.id, "bug", "#blog") == "#blog #bug\n"
    assert journal.listed("--tag", "bug", "--tag", "blog") == [transcript.id]
    assert journal.ok("tag", transcript.id, "BUG", "--remove") == "#blog\n"
    assert journal.listed("--tag", "bug") == []
    assert "printable" in journal.refuses("tag", transcript.id, "a\nb")


def test_notes_are_searched_and_shown_until_removed(transcript, journal):
    journal.ingest(transcript.chat()).ok("note", transcript.id, "the wombat", "--was", "here")

    assert journal.json("search", "wombat")["results"][0]["hits"][0]["kind"] == "note"
    for command in (["digest", "2026-03-02"], ["export", "0"], ["show", "0"]):
        assert "the wombat --was here" in journal.ok(*command)

    journal.ok("note", transcript.id, "--remove")
    assert journal.found("wombat") == []
    journal.assert_sound()


def test_marks_survive_a_rebuild(transcript, journal):
    journal.ingest(transcript.chat())
    for command in (["star", "0"], ["tag", "0", "keep"], ["note", "0", "wombat"]):
        journal.ok(*command)

    journal.ok("ingest", "--rebuild")

    assert journal.found("wombat", "--starred", "--tag", "keep") == [transcript.id]


@pytest.mark.parametrize(
    ("added", "removed"),
    [("Ärger", "ärger"), ("Ärger", "a\u0308rger"), ("##name", "##name"), ("##name", "name")],
)
def test_a_tag_is_found_and_removed_however_it_is_typed(transcript, journal, added, removed):
    journal.ingest(transcript.chat()).ok("tag", transcript.id, added)
    assert journal.listed("--tag", removed) == [transcript.id]

    journal.ok("tag", transcript.id, "--remove", removed)

    assert journal.column("SELECT value FROM current_marks") == []
