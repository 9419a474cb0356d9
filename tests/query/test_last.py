"""`last` stands for a session wherever an id does."""

import pytest


@pytest.fixture
def latest(new, journal):
    """It was begun first, and worked in last. Only a trivial session is later."""
    resumed = new(at="2026-03-01T10:00:00Z").chat("feed the wombat")
    resumed.at("2026-03-05T10:00:00Z").prompt("once more").reply()
    journal.ingest(resumed, new(at="2026-03-03T10:00:00Z").chat("another wombat"))
    return resumed


@pytest.mark.parametrize(
    "command",
    [["show"], ["export"], ["resume", "--print"], ["search", "wombat", "--session"]],
    ids=" ".join,
)
def test_it_is_the_session_that_was_worked_in_last(new, journal, latest, command):
    journal.ingest(new(at="2026-03-09T10:00:00Z").prompt("hi"))

    assert journal.run(*command, "last") == journal.run(*command, latest.id)
    assert journal.run(*command, "last") != journal.run(*command, "00000002")


def test_it_can_be_marked(journal, latest):
    journal.ok("star", "last")

    assert journal.listed("--starred") == [latest.id]


def test_it_can_be_forgotten_and_brought_back(journal, latest):
    journal.ok("forget", "last", "--yes")
    assert latest.id not in journal.listed()

    journal.ok("forget", "--undo", "last")
    assert latest.id in journal.ingest().listed()


def test_forget_does_not_guess_where_a_trivial_session_is_later(new, journal, latest):
    trivial = new(at="2026-03-09T10:00:00Z").prompt("hi")
    journal.ingest(trivial)

    error = journal.refuses("forget", "last", "--yes")

    assert latest.id[:8] in error and trivial.id[:8] in error
    assert len(journal.listed("--all")) == 3


def test_an_empty_journal_has_none(journal):
    assert "no session yet" in journal.ingest().refuses("show", "last", status=1)
