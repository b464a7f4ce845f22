"""Is a skill loaded for the right requests, and only for those?"""

from skillgauge.lab.triggers.cases import Case, Rules, Suite, find_cases, load_cases
from skillgauge.lab.triggers.lexical import Guess, guess
from skillgauge.lab.triggers.live import beside, try_cases
from skillgauge.lab.triggers.rates import Rates, Verdict, rates

__all__ = [
    "Case",
    "Guess",
    "Rates",
    "Rules",
    "Suite",
    "Verdict",
    "beside",
    "find_cases",
    "guess",
    "load_cases",
    "rates",
    "try_cases",
]
