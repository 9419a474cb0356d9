"""A second finder joins a search with no change to the ranker or to how hits are made."""

import pytest

from journal import search
from journal.query.filters import Filters
from journal.search.candidates import Candidates, Evidence
from journal.search.engine import FINDERS
from journal.search.row_sets import IndexedTable
from journal.store import database

PASSAGE = "the suite now takes nine minutes"


class PassageFinder:
    """Offers each session with the passage, whatever the query, as a finder by meaning might."""

    def find(self, query, space):
        ids = space.lookup.select_ids("SELECT id FROM messages WHERE text = ?", [PASSAGE])
        rows = {IndexedTable.MESSAGES: ids}
        tiers = dict.fromkeys(space.roots_with(rows), search.MatchTier.PARTIAL)
        return Candidates(tiers, [Evidence(rows)])


@pytest.fixture
def search_with_both(journal):
    def run(query, **filters):
        with database.reading(journal.db) as db:
            finders = [*FINDERS, PassageFinder()]
            return search.run(db, query, Filters(**filters), finders=finders).results

    return run


def test_its_session_is_ranked_with_its_passage_as_the_hit(new, journal, search_with_both):
    offered = new().chat("have a look").reply(PASSAGE)
    journal.ingest(offered, new().chat("something else"))

    (result,) = search_with_both("sluggish")

    assert journal.found("sluggish") == []
    assert (result.session.id, result.match) == (offered.id, "partial")
    assert [(hit.kind, hit.snippet, hit.highlights) for hit in result.hits] == [
        ("reply", PASSAGE, ())
    ]


def test_it_does_not_displace_an_exact_match(new, journal, search_with_both):
    exact = new().chat().bash("ls", "sluggish")
    offered = new().chat(PASSAGE).prompt(PASSAGE).reply(PASSAGE)
    journal.ingest(exact, offered)

    assert [(result.session.id, result.match) for result in search_with_both("sluggish")] == [
        (exact.id, "exact"),
        (offered.id, "partial"),
    ]


def test_a_session_that_both_find_keeps_the_better_tier(transcript, journal, search_with_both):
    journal.ingest(transcript.chat().prompt("it is sluggish").reply(PASSAGE))

    (result,) = search_with_both("sluggish")

    assert result.match == "exact"
    assert {hit.snippet for hit in result.hits} == {"it is sluggish", PASSAGE}


def test_filters_and_negations_hold_for_it_too(new, journal, search_with_both):
    in_docker = new().chat("in docker").reply(PASSAGE)
    elsewhere = new(cwd="/x/other").chat("have a look").reply(PASSAGE)
    journal.ingest(in_docker, elsewhere)

    assert [one.session.id for one in search_with_both("sluggish -docker")] == [elsewhere.id]
    assert [one.session.id for one in search_with_both("sluggish", project="app")] == [in_docker.id]
