"""Task contracts: code decides the checks, and the judge the rubric."""

from skillgauge.lab.contract.checks import CheckResult, run_checks
from skillgauge.lab.contract.loading import load_contract
from skillgauge.lab.contract.terms import Contract

__all__ = ["CheckResult", "Contract", "load_contract", "run_checks"]
