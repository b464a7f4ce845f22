"""What tokens cost. An unknown model has no price, which is not a price of nothing."""

from collections.abc import Mapping
from functools import lru_cache

from skillgauge.session import Tokens
from skillgauge.settings import Price

_SAMPLE = 1000  # Tokens by which a rate is asked for: few enough to stay in the first price tier.


class Prices:
    def __init__(self, own: Mapping[str, Price]) -> None:
        self._own = {model.lower(): price for model, price in own.items()}

    def own(self, model: str, tokens: Tokens) -> float | None:
        """By the user's settings, which outrank both the agent's figure and the list."""
        return _cost(self._own.get(model.lower()), tokens) if self._own else None

    def listed(self, model: str, tokens: Tokens, lasting: int = 0) -> float | None:
        """`lasting` counts the cache writes that are kept for an hour."""
        price, surcharge = _list_price(model)
        cost = _cost(price, tokens)
        return cost and cost + lasting * surcharge / 1e6


def _cost(price: Price | None, tokens: Tokens) -> float | None:
    if price is None:
        return None
    read = price.input if price.cache_read is None else price.cache_read
    written = price.input if price.cache_write is None else price.cache_write
    fresh = tokens.input * price.input + tokens.output * price.output
    return (fresh + tokens.cache_read * read + tokens.cache_write * written) / 1e6


@lru_cache(maxsize=256)
def _list_price(model: str) -> tuple[Price | None, float]:
    """With what a lasting cache write costs on top."""
    from genai_prices import Usage, calc_price

    def rate(name: str, **counts: int) -> float:
        return float(calc_price(Usage(**counts), name).total_price) * 1e6 / _SAMPLE

    bare = model.rpartition("/")[2]  # Routers put the maker in front, and write versions with a dot.
    for name in filter(None, dict.fromkeys((model, bare, bare.replace(".", "-")))):
        try:
            price = Price(
                rate(name, input_tokens=_SAMPLE),
                rate(name, output_tokens=_SAMPLE),
                rate(name, input_tokens=_SAMPLE, cache_read_tokens=_SAMPLE),
                rate(name, input_tokens=_SAMPLE, cache_write_tokens=_SAMPLE),
            )
        except LookupError:
            continue
        lasting = rate(name, input_tokens=_SAMPLE, cache_write_tokens=_SAMPLE, cache_write_1h_tokens=_SAMPLE)
        return price if price.output else None, lasting - (price.cache_write or 0)
    return None, 0
