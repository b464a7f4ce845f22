"""Made-up series of uses, for the tests and the simulation of alerts."""

from skillgauge.results import Evidence
from skillgauge.tallies import Point
from skillgauge.trends.changes import find_changes
from skillgauge.trends.explain import explain

BLANK = Point(*[None] * len(Point._fields))


def stretch(outcomes, version="a", *, blame="skill", model="m", tokens=100_000):
    """`outcomes` holds one sign a use: `.` succeeded, `x` failed."""
    use = BLANK._replace(
        agent="hermes", model=model, skill_digest=version, total_tokens=tokens, duration_ms=20_000
    )
    failed = use._replace(outcome="failed", blame=blame, cause="wrong_command:1")
    return [failed if sign == "x" else use._replace(outcome="unverified") for sign in outcomes]


def drawn(rng, count, rate, version="a", *, blame=None, tokens=100_000):
    """Tokens and time vary by a factor of 1.5. Without `blame`, half the failures are the environment's."""
    uses = []
    for _ in range(count):
        (use,) = stretch(
            "x" if rng.random() < rate else ".", version, blame=blame or rng.choice(("skill", "environment"))
        )
        size = rng.lognormvariate(0, 0.4)
        uses.append(use._replace(total_tokens=int(tokens * size), duration_ms=int(20_000 * size)))
    return uses


def alerts(*stretches, recent_edits=1):
    """A use's id is its position, counted from 1."""
    uses = [use for part in stretches for use in part]
    points = [use._replace(id=str(at), started_at=at * 3600) for at, use in enumerate(uses, start=1)]
    texts = {point.skill_digest: f"text {point.skill_digest}" for point in points}
    return explain(
        "s", points, find_changes(points, lambda at: recent_edits), texts, lambda use_id: Evidence()
    )
