"""Sends scores as OpenTelemetry `gen_ai.evaluation.result` events, over OTLP/HTTP."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import datetime
from itertools import islice
from logging.handlers import BufferingHandler
from urllib.parse import urlsplit

from skillgauge.errors import MissingExtraError, SkillgaugeError
from skillgauge.redact import excerpt
from skillgauge.sources.values import Json

EVENT = "gen_ai.evaluation.result"
_BATCH = 500


def logs_endpoint(url: str) -> str:
    """A collector's bare address gets the standard path."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return (parts if parts.path.strip("/") else parts._replace(path="/v1/logs")).geturl()
    except ValueError:
        pass
    raise SkillgaugeError("--otlp needs the collector's address, as http://HOST:PORT or https://HOST/PATH")


def send(url: str, records: Iterable[Json]) -> int:
    """Returns the number of events that the collector took."""
    endpoint = logs_endpoint(url)
    try:
        from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
        from opentelemetry.sdk.logs import LoggerProvider, export
        from opentelemetry.sdk.resources import Resource
    except ImportError:
        raise MissingExtraError("otel") from None
    # The SDK's batch processor drops events and hides failures, so we hand over each batch ourselves.
    made, exporter = export.InMemoryLogRecordExporter(), OTLPLogExporter(endpoint=endpoint)
    provider = LoggerProvider(resource=Resource({"service.name": "skillgauge"}), shutdown_on_exit=False)
    provider.add_log_record_processor(export.SimpleLogRecordProcessor(made))
    logger, sent = provider.get_logger("skillgauge"), 0
    events = (event for record in records for event in _events(record))
    with ExitStack() as stack:
        sdk_log, complaints = logging.getLogger("opentelemetry"), BufferingHandler(1000)
        sdk_log.addHandler(complaints)
        stack.callback(sdk_log.removeHandler, complaints)
        stack.callback(exporter.shutdown)
        while batch := list(islice(events, _BATCH)):
            made.clear()
            complaints.flush()
            for at, attributes in batch:
                logger.emit(event_name=EVENT, timestamp=at, attributes=attributes)
            if not made.get_finished_logs():
                raise SkillgaugeError("OTEL_SDK_DISABLED is set, so nothing was sent")
            if exporter.export(made.get_finished_logs()) is not export.LogRecordExportResult.SUCCESS:
                cause = "; ".join(entry.getMessage() for entry in complaints.buffer[-2:])
                host = urlsplit(endpoint).hostname
                raise SkillgaugeError(
                    "sending to {host} failed after {sent} event(s): {cause}",
                    host=host,
                    sent=sent,
                    cause=excerpt(cause, 400),
                )
            sent += len(batch)
    return sent


def _events(record: Json) -> Iterator[tuple[int, Json]]:
    """One for each score that is known, with its time in nanoseconds."""
    at = int(datetime.fromisoformat(record["started_at"]).timestamp()) * 10**9
    overall = {
        "score": record["overall_score"],
        "details": "; ".join(c["issue"] for c in record["attribution"]),
    }
    for name, dimension in {"overall": overall, **record["dimensions"]}.items():
        attributes = {
            "gen_ai.evaluation.name": name,
            "gen_ai.evaluation.score.value": dimension["score"],
            "gen_ai.evaluation.score.label": record["outcome"] if name == "overall" else None,
            "gen_ai.evaluation.explanation": dimension["details"],
            "gen_ai.conversation.id": record["session_id"],
            "gen_ai.agent.name": record["agent"],
            "gen_ai.request.model": record["model"],
            "skillgauge.use.id": record["id"],
            "skillgauge.skill.name": record["skill_key"],
            "skillgauge.skill.version": record["skill_version"],
            "skillgauge.skill.digest": record["skill_digest"],
        }
        if dimension["score"] is not None:
            yield at, {key: value for key, value in attributes.items() if value not in (None, "")}
