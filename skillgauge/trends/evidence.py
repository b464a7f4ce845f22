"""How strongly two groups of uses differ, as the log of a Bayes factor.

With no real difference, the chance that such a factor *ever* reaches T is at most 1/T (Ville's
inequality), so it may be looked at again after every use. For failures that bound is an average over the
prior's failure rates; benchmarks/alerts.py shows what it comes to at fixed ones.
"""

from functools import lru_cache
from math import comb, lgamma, log

from msgspec import Struct

_PRIOR_FAILED, _PRIOR_SUCCEEDED = 0.5, 1.0
_LEAST_VARIANCE = 0.1**2  # Of logarithms: uses that are almost identical don't make a tiny change certain.


class Sums(Struct):
    count: int = 0
    total: float = 0
    squares: float = 0

    def add(self, value: float) -> None:
        self.count += 1
        self.total += value
        self.squares += value * value

    @property
    def mean(self) -> float:
        return self.total / self.count


@lru_cache(maxsize=65_536)
def _marginal(failed: float, uses: int) -> float:
    """The log of the chance of these outcomes, averaged over the prior's failure rates."""
    a, b = _PRIOR_FAILED, _PRIOR_SUCCEEDED
    return (
        lgamma(a + failed)
        + lgamma(b + uses - failed)
        - lgamma(a + b + uses)
        - lgamma(a)
        - lgamma(b)
        + lgamma(a + b)
    )


def rates_differ(before: Sums, after: Sums) -> float:
    """Two failure rates against one, each with a beta prior."""
    apart = _marginal(before.total, before.count) + _marginal(after.total, after.count)
    return apart - _marginal(before.total + after.total, before.count + after.count)


def means_differ(before: Sums, after: Sums) -> float:
    """The two-sample Bayesian t-test, with an effect of about one standard deviation."""
    freedom = before.count + after.count - 2
    scatter = sum(group.squares - group.total * group.mean for group in (before, after))
    weight = before.count * after.count / (before.count + after.count)
    t_squared = weight * (after.mean - before.mean) ** 2 / max(scatter / freedom, _LEAST_VARIANCE)
    ratio = (1 + t_squared / freedom) / (1 + t_squared / (freedom * (1 + weight)))
    return (freedom + 1) / 2 * log(ratio) - log(1 + weight) / 2


def chance_of_all_failing(before: Sums, uses: int) -> float:
    """Fisher's exact p for the next `uses` uses all failing."""
    return comb(int(before.total) + uses, uses) / comb(before.count + uses, uses)
