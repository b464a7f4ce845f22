"""A skill's row in the table of skills."""

from msgspec import Struct

from skillgauge.trends.figures import Summary


class Health(Struct):
    """`uses` counts the scored ones. A figure that no use gives is None."""

    key: str
    name: str
    uses: int = 0
    verified: int = 0
    unverified: int = 0
    failed: int = 0
    failed_environment: int = 0
    overall_score: float | None = None
    cost_usd: float | None = None
    cpsr: float | None = None
    mean_tokens: float | None = None
    deviation_rate: float | None = None
    last_used: float | None = None
    skipped: int = 0
    folder: str | None = None  # Where it is installed.
    idle: int = 0

    @property
    def succeeded(self) -> int:
        return self.verified + self.unverified

    @property
    def decided(self) -> int:
        return self.succeeded + self.failed


def health_of(key: str, name: str, summary: Summary) -> Health:
    return Health(
        key,
        name,
        uses=summary.uses,
        verified=summary.count("verified"),
        unverified=summary.count("unverified"),
        failed=summary.failed,
        failed_environment=summary.failed_environment,
        overall_score=summary.score(),
        cost_usd=summary.cost_usd,
        cpsr=summary.cpsr,
        mean_tokens=summary.mean_tokens,
        deviation_rate=summary.deviation_rate,
        last_used=summary.last_used,
        idle=summary.count("idle"),
    )
