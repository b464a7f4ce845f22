"""The viewer's two routes, behind the dashboard's guard."""

import time
from pathlib import Path

import msgspec
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from skillgauge.errors import SkillgaugeError
from skillgauge.lab.benchmark.workspace import write_json
from skillgauge.redact import redact
from skillgauge.reports.labels import iso
from skillgauge.wording import Lang
from skillgauge_cli.dashboard.guards import Guard
from skillgauge_cli.viewer.page import POLICY, render
from skillgauge_cli.viewer.rounds import Feedback, Review, read_cases, read_feedback

_MAX_FEEDBACK_BYTES = 2**20


class _Guard(Guard):
    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = await super().dispatch(request, call_next)
        response.headers["Content-Security-Policy"] = f"{POLICY}; frame-ancestors 'none'"
        return response


def build(folder: Path, lang: Lang, token: str | None) -> Starlette:
    def page(request: Request) -> Response:
        return HTMLResponse(render(folder, lang, served=True))

    async def save(request: Request) -> Response:
        """Takes the reviews that changed, so that a second tab does not undo the first."""
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > _MAX_FEEDBACK_BYTES:
                return PlainTextResponse(f"over the limit of {_MAX_FEEDBACK_BYTES:,} bytes", 413)
        try:
            sent = msgspec.json.decode(body, type=Feedback)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            return PlainTextResponse(str(error), 400)
        runs = [run.id for case in read_cases(folder) for run in case.runs]
        if any(review.run_id not in runs for review in sent.reviews):
            return PlainTextResponse("no such run in this round", 400)
        # Once submitted, every run has a review, and an empty one means no complaint.
        silent = [Review(run, "", iso(time.time())) for run in runs if sent.status == "complete"]
        reviews = {r.run_id: r for r in [*silent, *read_feedback(folder).reviews, *sent.reviews]}
        write_json(folder / "feedback.json", Feedback(list(reviews.values()), sent.status))
        return Response(status_code=204)

    def error(request: Request, error: Exception) -> Response:
        return PlainTextResponse(redact(str(error)), 500)

    return Starlette(
        routes=[Route("/", page), Route("/feedback", save, methods=["POST"])],
        middleware=[
            Middleware(_Guard, token, lambda status, why: PlainTextResponse(why.render(lang), status))
        ],
        exception_handlers={SkillgaugeError: error, OSError: error},
    )
