"""A case's `expected_checks` that belong to a task contract."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from skillgauge.errors import SourceError
from skillgauge.lab.contract import load_contract, run_checks
from skillgauge.lab.trial import Files, write_files
from skillgauge.lab.triggers.cases import LOAD_CHECKS, Suite
from skillgauge.lab.triggers.live import CheckOutputs
from skillgauge.lab.triggers.rates import Checked


def contract_checks(file: Path, suite: Suite) -> CheckOutputs:
    """Refuses, before anything runs, a case that expects a check which the contract lacks."""
    contract = load_contract(file)
    known = {*LOAD_CHECKS, *(check.id for check in contract.checks)}
    for case in suite.cases:
        if unknown := [check for check in case.checks if check not in known]:
            raise SourceError(suite.file, f"line {case.line}: {file} has no check called {unknown[0]!r}")

    def check_outputs(outputs: Files, ids: Sequence[str]) -> list[Checked]:
        wanted = structs.replace(contract, checks=[check for check in contract.checks if check.id in ids])
        with tempfile.TemporaryDirectory(prefix="skillgauge-lab-", ignore_cleanup_errors=True) as folder:
            write_files(Path(folder), outputs)
            return [Checked(r.id, r.passed, r.evidence) for r in run_checks(wanted, Path(folder))]

    return check_outputs
