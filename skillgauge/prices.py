"""What tokens cost. An unknown model has no price, which is not a price of nothing."""

import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from skillgauge.session import Terms, Tokens
from skillgauge.settings import Price

if TYPE_CHECKING:
    from decimal import Decimal

    from genai_prices.types import ModelInfo, ModelPrice, TieredPrices

_SLOT = 1800  # Seconds. List prices change on the hour or the half hour, by date or for off-peak times.
# What Anthropic charges and the list leaves out.
_EARLY_FAST_MODE = {"claude-opus-4-6": 6, "claude-opus-4-7": 6}
_US_ONLY = 1.1
_PLAIN = Terms()
_LATEST = datetime(2999, 1, 1, tzinfo=UTC)


class _Tier(NamedTuple):
    """The rates of a call whose context has more than `above` tokens."""

    above: int
    price: Price
    lasting: float  # What a cache write that is kept for an hour costs on top.


class Prices:
    def __init__(self, own: Mapping[str, Price]) -> None:
        self._own = {model.lower(): price for model, price in own.items()}

    def own(self, model: str, tokens: Tokens) -> float | None:
        """By the user's settings, which outrank both the agent's figure and the list."""
        price = self._own.get(model.lower()) if self._own else None
        return None if price is None else _cost(price, tokens)

    def listed(
        self,
        model: str,
        tokens: Tokens,
        lasting: int = 0,
        *,
        at: float | None = None,
        terms: Terms = _PLAIN,
        one_call: bool = True,
    ) -> float | None:
        """`lasting` counts the cache writes that are kept for an hour. Only one call's size sets a tier."""
        if model.lower().endswith(":free"):
            return 0
        context = tokens.total - tokens.output if one_call else 0
        for tier in _tiers(model, terms, int((at or time.time()) // _SLOT)):
            if context > tier.above:
                return _cost(tier.price, tokens) + lasting * tier.lasting / 1e6
        return None


def _cost(price: Price, tokens: Tokens) -> float:
    read = price.input if price.cache_read is None else price.cache_read
    written = price.input if price.cache_write is None else price.cache_write
    fresh = tokens.input * price.input + tokens.output * price.output
    return (fresh + tokens.cache_read * read + tokens.cache_write * written) / 1e6


@lru_cache(maxsize=1024)
def _tiers(model: str, terms: Terms, slot: int) -> list[_Tier]:
    """The highest first, and none where there is no price. The list's own sums are too slow for each call."""
    from genai_prices.types import TieredPrices

    entry = _entry(model, terms.provider)
    when = datetime.fromtimestamp(slot * _SLOT, UTC)
    if not entry or (factor := _factor(entry, terms, when)) is None:
        return []
    rates = entry.get_prices(when, _variant(terms))
    written = rates.cache_write_mtok or rates.input_mtok
    listed = [rates.input_mtok, rates.output_mtok, rates.cache_read_mtok or rates.input_mtok, written]
    listed.append(rates.cache_write_1h_mtok or written)
    starts = {tier.start for rate in listed if isinstance(rate, TieredPrices) for tier in rate.tiers}

    def tier(above: int) -> _Tier:
        fresh, output, read, write, lasting = (factor * _rate_above(rate, above) for rate in listed)
        return _Tier(above, Price(fresh, output, read, write), lasting - write)

    return [tier(above) for above in sorted({-1, *starts}, reverse=True)] if rates.output_mtok else []


def _rate_above(rate: "Decimal | TieredPrices | None", above: int) -> float:
    """For a context of more than `above` tokens. A rate that is not listed is nothing."""
    from genai_prices.types import TieredPrices

    if not isinstance(rate, TieredPrices):
        return float(rate or 0)
    reached = [tier.price for tier in rate.tiers if tier.start <= above]
    return float(reached[-1] if reached else rate.base)


def _variant(terms: Terms) -> dict[str, str]:
    """The terms, as the list names them."""
    tier = {"processing": "batch"} if terms.tier == "batch" else {"service_tier": terms.tier}
    return {key: value for key, value in (tier | {"speed": terms.speed}).items() if value}


def _factor(entry: "ModelInfo", terms: Terms, when: datetime) -> float | None:
    """On the list's rates. None where the terms change the price, and nothing says by how much."""
    factor = _US_ONLY if terms.region == "us" else 1.0
    for key, value in _variant(terms).items():
        ratio = _variant_factor(entry, key, value, when)
        if ratio is None:
            return None
        factor *= ratio
    return factor


def _variant_factor(entry: "ModelInfo", key: str, value: str, when: datetime) -> float | None:
    """For one of the terms: 1 where the list has its rates for that time, and None where nothing has."""
    listed = [variant for variant in entry.price_variants or () if variant.when == {key: value}]
    if not listed:
        return _EARLY_FAST_MODE.get(entry.id) if key == "speed" else None
    if any(variant.constraint is None or variant.constraint.active(when) for variant in listed):
        return 1.0
    # The list dates such rates from the day on which it checked them. Before, their ratio holds.
    special, usual = (entry.get_prices(_LATEST, context) for context in ({key: value}, None))
    return _base_rate(special) / (_base_rate(usual) or 1)


def _base_rate(rates: "ModelPrice") -> float:
    from genai_prices.types import TieredPrices

    rate = rates.input_mtok
    return float(rate.base if isinstance(rate, TieredPrices) else rate or 0)


@lru_cache(maxsize=256)
def _entry(model: str, provider: str) -> "ModelInfo | None":
    """The provider's own, or else the maker's: a gateway that is not listed mostly passes that price on."""
    from genai_prices import Usage, calc_price

    bare = model.rpartition("/")[2]  # Routers put the maker in front, and write versions with a dot.
    for seller in dict.fromkeys((provider or None, None)):
        for name in filter(None, dict.fromkeys((model, bare, bare.replace(".", "-")))):
            with suppress(LookupError):
                return calc_price(Usage(), name, provider_id=seller).model
    return None
