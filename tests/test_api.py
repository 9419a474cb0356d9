from datetime import date
from importlib.resources import files

import pytest

import journal as api


def test_search_and_read(transcript, journal):
    agent = transcript.chat("find the wombat").bash("ls", "a.py").delegate("look")
    journal.ingest(transcript, agent)

    with api.open(journal.db) as opened:
        found = opened.search("wombats", kinds="prompt", project="app", since=date(2026, 3, 1))
        entries = opened.entries("00000001")

        assert [result.session for result in found.results] == opened.sessions()
        assert [one.id for one in opened.subagents(transcript.id)] == [agent.id]
    assert isinstance(found, api.Results) and isinstance(found.results[0].hits[0], api.Hit)
    assert isinstance(entries[0], api.Message) and entries[0].text == "find the wombat"
    assert isinstance(entries[4], api.ToolCall) and entries[4].output == "a.py"


def test_search_takes_a_session_a_regular_expression_and_an_order(new, journal):
    early, late = new().chat("wombat7"), new(at="2026-03-09T10:00:00Z").chat("wombat8")
    journal.ingest(early, late)

    with api.open(journal.db) as opened:

        def found(**options):
            results = opened.search(r"wombat\d", regex=True, **options).results
            return [result.session.id for result in results]

        assert found(sort="oldest") == found(sort="date")[::-1] == [early.id, late.id]
        assert found(session="last") == [late.id]
        assert opened.entries("last") == opened.entries(late.id)


def test_errors(journal):
    with pytest.raises(api.JournalError, match="There is no journal"):
        api.open(journal.db)
    assert not journal.db.exists()

    with pytest.raises(api.NotFoundError):
        api.open(journal.ingest().db).session("nope")
    with pytest.raises(api.NotFoundError):
        api.open(journal.db).sessions(project="\ud800")
    with pytest.raises(api.JournalError, match="negative"):
        api.open(journal.db).search("a", limit=-1)


def test_the_package_is_typed():
    assert files("journal").joinpath("py.typed").is_file()
