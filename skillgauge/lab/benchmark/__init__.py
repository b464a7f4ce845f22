"""Is the agent better with a skill, or with its new version? The files are skill-creator's."""

from skillgauge.lab.benchmark.evals import Eval, load_evals
from skillgauge.lab.benchmark.results import Benchmark
from skillgauge.lab.benchmark.running import run_benchmark
from skillgauge.lab.benchmark.statistics import Paired

__all__ = ["Benchmark", "Eval", "Paired", "load_evals", "run_benchmark"]
