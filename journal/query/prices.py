"""What tokens would cost at API list prices."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from journal.store.session_writer import LONG_CONTEXT_TOKENS

ESTIMATE_NOTE = "Costs are estimates at API list prices."
# The five counts of a `Spend`, in SQL.
TOKEN_SUMS = """sum(input_tokens), sum(output_tokens), sum(cache_read_tokens),
    sum(cache_write_tokens), sum(cache_write_1h_tokens)"""
# Anthropic's usual prices for the cache, as multiples of the price of input.
_CACHE_MULTIPLES = {"cache_read": 0.1, "cache_write": 1.25, "cache_write_1h": 2.0}
# What Bedrock and Vertex wrap a Claude model's name in.
_CLOUD_NAME = r"^(?:[a-z-]+\.)*anthropic[./]|-v[0-9]+(?::[0-9]+)?$|@[0-9]+$"

Overrides = Mapping[str, Mapping[str, float]]


class Rates(NamedTuple):
    """Dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float


class Spend(NamedTuple):
    """Tokens and their cost. `cost_usd` leaves out the models in `unpriced_models`."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cache_write_1h_tokens: int = 0  # a part of cache_write_tokens
    cost_usd: float = 0.0
    unpriced_models: frozenset[str] = frozenset()

    @property
    def tokens(self) -> int:
        return sum(self[:4])

    def plus(self, other: "Spend") -> "Spend":
        return Spend(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cache_read_tokens + other.cache_read_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
            self.cache_write_1h_tokens + other.cache_write_1h_tokens,
            self.cost_usd + other.cost_usd,
            self.unpriced_models | other.unpriced_models,
        )


class PriceList:
    def __init__(self, overrides: Overrides) -> None:
        self._overrides = overrides
        self._rates = cache(self._look_up)

    def spend(self, model: str, timestamp: str | None, is_long: bool, *tokens: int) -> Spend:
        """`tokens` are the five counts of a `Spend`, in its order."""
        fresh, output, read, written, written_1h = tokens
        counts = Spend(fresh, output, read, written, written_1h)
        rates = self._rates(model, timestamp and timestamp[:10], bool(is_long))
        if rates is None:
            return counts._replace(unpriced_models=frozenset([model])) if counts.tokens else counts
        cost = (
            fresh * rates.input
            + output * rates.output
            + read * rates.cache_read
            + (written - written_1h) * rates.cache_write
            + written_1h * rates.cache_write_1h
        )
        return Spend(fresh, output, read, written, written_1h, cost / 1e6)

    def _look_up(self, model: str, day: str | None, is_long: bool) -> Rates | None:
        listed = _listed(model, day, is_long)
        chosen = self._overrides.get(model)
        if chosen is None:
            return listed
        prices = {**(listed._asdict() if listed else {}), **chosen}
        if "input" not in prices or "output" not in prices:
            return None
        usual = {key: prices["input"] * multiple for key, multiple in _CACHE_MULTIPLES.items()}
        return Rates(**{**usual, **prices})


@cache
def _listed(model: str, day: str | None, is_long: bool) -> Rates | None:
    from genai_prices import Usage, calc_price

    when = datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC) if day else None
    name = re.sub(_CLOUD_NAME, "", model)
    provider = "anthropic" if name.startswith("claude") else None
    try:
        price = calc_price(Usage(), name, provider_id=provider, genai_request_timestamp=when)
    except LookupError:
        return None

    def rate(field: str, otherwise: float | None) -> float | None:
        listed: Any = getattr(price.model_price, f"{field}_mtok", None)
        if hasattr(listed, "tiers"):
            reached = [t.price for t in listed.tiers if is_long and t.start <= LONG_CONTEXT_TOKENS]
            listed = reached[-1] if reached else listed.base
        return otherwise if listed is None else float(listed)

    fresh, output = rate("input", None), rate("output", None)
    if fresh is None or output is None:
        return None
    written = rate("cache_write", fresh) or fresh
    return Rates(
        fresh, output, rate("cache_read", fresh) or 0, written, rate("cache_write_1h", written) or 0
    )
