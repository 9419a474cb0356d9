"""Estimating what tokens would cost at API list prices."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from journal.store.session_writer import LONG_CONTEXT_TOKENS

ESTIMATE_NOTE = "Costs are estimates at API list prices."
# The five counts that `PriceList.spend` takes, in its order, as SQL.
TOKEN_COLUMNS = (
    "input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cache_write_1h_tokens"
)
TOKEN_SUMS = ", ".join(f"sum({column})" for column in TOKEN_COLUMNS.split(", "))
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
        return (
            self.input_tokens
            + self.output_tokens
            + self.cache_read_tokens
            + self.cache_write_tokens
        )

    def plus(self, other: "Spend") -> "Spend":
        return Spend(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cache_read_tokens=self.cache_read_tokens + other.cache_read_tokens,
            cache_write_tokens=self.cache_write_tokens + other.cache_write_tokens,
            cache_write_1h_tokens=self.cache_write_1h_tokens + other.cache_write_1h_tokens,
            cost_usd=self.cost_usd + other.cost_usd,
            unpriced_models=self.unpriced_models | other.unpriced_models,
        )


class PriceList:
    def __init__(self, overrides: Overrides) -> None:
        self._overrides = overrides
        self._rates = cache(self._look_up)

    def spend(
        self,
        model: str,
        timestamp: str | None,
        is_long_context: bool,
        input_tokens: int,
        output_tokens: int,
        cache_read_tokens: int,
        cache_write_tokens: int,
        cache_write_1h_tokens: int,
    ) -> Spend:
        """Price some tokens at a model's rates on the day of `timestamp`."""
        spend = Spend(
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            cache_read_tokens=cache_read_tokens,
            cache_write_tokens=cache_write_tokens,
            cache_write_1h_tokens=cache_write_1h_tokens,
        )
        rates = self._rates(model, timestamp and timestamp[:10], bool(is_long_context))
        if rates is None:
            return spend._replace(unpriced_models=frozenset([model])) if spend.tokens else spend
        cost = (
            input_tokens * rates.input
            + output_tokens * rates.output
            + cache_read_tokens * rates.cache_read
            + (cache_write_tokens - cache_write_1h_tokens) * rates.cache_write
            + cache_write_1h_tokens * rates.cache_write_1h
        )
        return spend._replace(cost_usd=cost / 1e6)

    def _look_up(self, model: str, day: str | None, is_long_context: bool) -> Rates | None:
        listed = _list_rates(model, day, is_long_context)
        chosen = self._overrides.get(model)
        if chosen is None:
            return listed
        prices = {**(listed._asdict() if listed else {}), **chosen}
        if "input" not in prices or "output" not in prices:
            return None
        usual = {key: prices["input"] * multiple for key, multiple in _CACHE_MULTIPLES.items()}
        return Rates(**{**usual, **prices})


@cache
def _list_rates(model: str, day: str | None, is_long_context: bool) -> Rates | None:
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
            reached = [tier.price for tier in listed.tiers if tier.start <= LONG_CONTEXT_TOKENS]
            listed = reached[-1] if is_long_context and reached else listed.base
        return otherwise if listed is None else float(listed)

    input_rate, output_rate = rate("input", None), rate("output", None)
    if input_rate is None or output_rate is None:
        return None
    write_rate = rate("cache_write", input_rate) or input_rate
    return Rates(
        input=input_rate,
        output=output_rate,
        cache_read=rate("cache_read", input_rate) or 0,
        cache_write=write_rate,
        cache_write_1h=rate("cache_write_1h", write_rate) or 0,
    )
