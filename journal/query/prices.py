"""Estimating what tokens would cost at API list prices."""

import re
from bisect import bisect_left
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from journal.config import PRICE_KEYS

ESTIMATE_NOTE = "Costs are estimates at API list prices."
# Anthropic's usual prices for the cache, as multiples of the price of input.
_CACHE_MULTIPLES = {"cache_read": 0.1, "cache_write": 1.25, "cache_write_1h": 2.0}
# The price data has neither fast mode nor regions. These are multiples of every token's price.
_FAST_MULTIPLES = {"opus-4-6": 6.0, "opus-4-7": 6.0}
_USUAL_FAST_MULTIPLE = 2.0
_REGION_MULTIPLES = {"us": 1.1}
# Dollars for a thousand, where the price data has none for a model.
_USUAL_WEB_SEARCH_PRICE = 10.0
# What Bedrock and Vertex wrap a Claude model's name in, and the mark of a long context.
_CLOUD_NAME = r"^(?:[a-z-]+\.)*anthropic[./]|-v[0-9]+(?::[0-9]+)?$|@[0-9]+$|\[1m\]$"

Overrides = Mapping[str, Mapping[str, float]]


class Rates(NamedTuple):
    """Dollars for a million tokens, and for a thousand web searches."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    web_searches: float


class Tariff(NamedTuple):
    """What the price of a request depends on."""

    model: str
    day: str | None  # in UTC
    speed: str | None = None
    inference_geo: str | None = None
    tier: int = 0  # see `PriceList.tier`


class Used(NamedTuple):
    """What is paid for. The fields are named as the columns of `requests` and `spending`."""

    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cache_write_1h_tokens: int
    web_searches: int


class Spend(NamedTuple):
    """Tokens and their cost. `cost_usd` leaves out the models in `unpriced_models`."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cache_write_1h_tokens: int = 0  # a part of cache_write_tokens
    cost_usd: float = 0.0
    unpriced_models: frozenset[str] = frozenset()
    web_searches: int = 0
    unrecorded: frozenset[str] = frozenset()  # each `Gap`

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
            web_searches=self.web_searches + other.web_searches,
            unrecorded=self.unrecorded | other.unrecorded,
        )


class PriceList:
    def __init__(self, overrides: Overrides) -> None:
        self._overrides = overrides
        self._rates = cache(self._look_up)

    def tier_starts(self, tariff: Tariff) -> list[int]:
        """List the sizes of input above which a request costs more for each token."""
        return _tier_starts(tariff.model, tariff.day)

    def tier(self, tariff: Tariff, input_size: int) -> int:
        """Count the tier starts that a request with this much input is above."""
        return bisect_left(self.tier_starts(tariff), input_size)

    def spend(self, tariff: Tariff, used: Used) -> Spend:
        spend, rates = Spend(**used._asdict()), self._rates(tariff)
        if rates is None:
            unpriced = [tariff.model] if any(used) else []
            return spend._replace(unpriced_models=frozenset(unpriced))
        for_tokens = (
            used.input_tokens * rates.input
            + used.output_tokens * rates.output
            + used.cache_read_tokens * rates.cache_read
            + (used.cache_write_tokens - used.cache_write_1h_tokens) * rates.cache_write
            + used.cache_write_1h_tokens * rates.cache_write_1h
        )
        for_searches = used.web_searches * rates.web_searches
        return spend._replace(cost_usd=for_tokens * _surcharge(tariff) / 1e6 + for_searches / 1e3)

    def _look_up(self, tariff: Tariff) -> Rates | None:
        listed = _list_rates(tariff)
        chosen = self._overrides.get(tariff.model)
        if chosen is None:
            return listed
        prices = {**(listed._asdict() if listed else {}), **chosen}
        if "input" not in prices or "output" not in prices:
            return None
        usual = {key: prices["input"] * multiple for key, multiple in _CACHE_MULTIPLES.items()}
        return Rates(**{**usual, "web_searches": _USUAL_WEB_SEARCH_PRICE, **prices})


def _surcharge(tariff: Tariff) -> float:
    multiple = _REGION_MULTIPLES.get(tariff.inference_geo or "", 1.0)
    if tariff.speed == "fast":
        model = tariff.model.replace(".", "-")
        own = (times for name, times in _FAST_MULTIPLES.items() if name in model)
        multiple *= next(own, _USUAL_FAST_MULTIPLE)
    return multiple


@cache
def _listed_prices(model: str, day: str | None) -> dict[str, Any]:
    """Return a model's prices on a day, by name. Each is a number, or has a `base` and `tiers`."""
    from genai_prices import Usage, calc_price

    when = datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC) if day else None
    name = re.sub(_CLOUD_NAME, "", model)
    provider = "anthropic" if name.startswith("claude") else None
    try:
        price = calc_price(Usage(), name, provider_id=provider, genai_request_timestamp=when)
    except LookupError:
        return {}
    fields = {key: f"{key}_mtok" for key in PRICE_KEYS} | {"web_searches": "web_searches_kcount"}
    listed = {key: getattr(price.model_price, field, None) for key, field in fields.items()}
    return {key: value for key, value in listed.items() if value is not None}


@cache
def _tier_starts(model: str, day: str | None) -> list[int]:
    prices = _listed_prices(model, day).values()
    return sorted({tier.start for price in prices for tier in getattr(price, "tiers", ())})


def _list_rates(tariff: Tariff) -> Rates | None:
    passed = _tier_starts(tariff.model, tariff.day)[: tariff.tier]
    rates: dict[str, float] = {}
    for key, price in _listed_prices(tariff.model, tariff.day).items():
        if hasattr(price, "tiers"):
            reached = {tier.start: tier.price for tier in price.tiers if tier.start in passed}
            price = reached[max(reached)] if reached else price.base
        rates[key] = float(price)
    if "input" not in rates or "output" not in rates:
        return None
    write_rate = rates.get("cache_write") or rates["input"]
    return Rates(
        input=rates["input"],
        output=rates["output"],
        cache_read=rates.get("cache_read", rates["input"]),
        cache_write=write_rate,
        cache_write_1h=rates.get("cache_write_1h", write_rate),
        web_searches=rates.get("web_searches", _USUAL_WEB_SEARCH_PRICE),
    )
