"""Which figures are unknown where an agent has not recorded something."""

from collections.abc import Collection, Iterable

from journal.model.kinds import Gap

_INPUT = (
    *("input_tokens", "cache_read_tokens", "cache_write_tokens", "cache_write_1h_tokens"),
    *("tokens", "cost_usd"),
)
# The figures are named as in JSON.
_FIGURES = {
    Gap.TOKENS: (*_INPUT, "output_tokens", "web_searches"),
    Gap.INPUT_TOKENS: _INPUT,
    Gap.RESULTS: ("failed_calls", "declined_calls"),
    Gap.TIMES: ("active_ms",),
}


def parse(stored: str | None) -> frozenset[str]:
    """Read `sessions.unrecorded`."""
    return frozenset((stored or "").split())


def of_sum(parts: Iterable[frozenset[str]]) -> frozenset[str]:
    """A sum lacks whatever any of its parts does."""
    return frozenset().union(*parts)


def lacks(figure: str, unrecorded: Collection[str]) -> bool:
    """Is some of this figure, or all of it, not recorded?"""
    return any(figure in figures for gap, figures in _FIGURES.items() if gap in unrecorded)
