"""A skill's figures over its uses."""

from msgspec import Struct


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
