"""Hands trials to the team's workers through procrastinate. Import it on use: it needs the `team` extra.

A job names a row of `skillgauge_trials`, which holds its trial and then its run, since a job has no result.
Heartbeats, retries and aborts are procrastinate's. A command that queues runs registers as one of its workers
and takes no job, so when it is pruned as stalled its rows go with it.
"""

from skillgauge.errors import MissingExtraError

try:
    import procrastinate  # noqa: F401
    import psycopg  # noqa: F401
except ImportError:
    raise MissingExtraError("team") from None
