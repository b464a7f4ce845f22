"""Searches with a pattern that a user wrote, which may backtrack for ever."""

import json
import re
import subprocess
import sys
from collections.abc import Sequence

PATIENCE = 5  # Seconds.
# A search can't be interrupted from another thread. This process ends itself, so it can't outlive us either.
_SEARCHER = """
import faulthandler, json, re, sys
source, flags, texts, patience = json.load(sys.stdin)
faulthandler.dump_traceback_later(patience, exit=True)
matches = enumerate(map(re.compile(source, flags).search, texts))
print(json.dumps(next(((at, found.start()) for at, found in matches if found), None)))
"""


def first_match(pattern: re.Pattern[str], texts: Sequence[str]) -> tuple[int, int] | None:
    """Which text it is in, and where it starts. Raises TimeoutError."""
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-c", _SEARCHER],
        input=json.dumps([pattern.pattern, pattern.flags, texts, PATIENCE]).encode(),
        capture_output=True,
        check=False,
    )
    if done.returncode:
        raise TimeoutError
    found = json.loads(done.stdout)
    return (found[0], found[1]) if found else None
