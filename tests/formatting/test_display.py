import pytest

from journal.formatting import display
from journal.search import Results

PARTIAL = "Partial match: the first result has only some of the words."


@pytest.mark.parametrize(
    ("match", "corrections", "notice"),
    [
        ("exact", {}, ""),
        ("close", {}, "No exact match. These results have the words, but not as typed."),
        ("close", {"lint": ["line"]}, "No match for 'lint'. Showing 'line'."),
        ("close", {"lint": ["line", "list"]}, "No match for 'lint'. Showing 'line' or 'list'."),
        ("partial", {}, PARTIAL),
        ("partial", {"lint": ["line"]}, f"{PARTIAL} No match for 'lint'. Showing 'line'."),
    ],
)
def test_a_search_says_how_its_results_differ_from_the_query(match, corrections, notice):
    found = Results(match=match, total=1, hidden_trivial=0, corrections=corrections, results=[])
    assert display.match_notice(found) == notice
