"""Most sessions need only their totals, which Hermes's database has without their messages."""

from collections.abc import Sequence

from skillgauge.ledger import midnight
from skillgauge.session import Session
from skillgauge.sources.hermes.records import Bill, Ends, Head
from skillgauge.sources.hermes.turns import is_answer
from skillgauge.sources.hermes.usage import apportion


def is_plain(head: Head, ends: Ends) -> bool:
    """Its messages would add nothing: it is no scheduled run, has a bill, and was answered within a day."""
    if head.platform == "cron" or head.id.startswith("cron_") or not head.bill.tokens:
        return False
    return is_answer(ends.last) and midnight(ends.first_at) == midnight(ends.last.at or 0)


def unread_session(head: Head, bills: Sequence[Bill], ends: Ends | None) -> Session:
    """`ends` is None where it has no messages."""
    last_at = (ends.last.at or 0) if ends else 0
    session = Session(head.id, "hermes", head.started_at, last_at, {head.id: head.bill.tokens})
    session.model, session.project = head.model, head.project
    apportion(session, [head.bill], bills)
    return session
