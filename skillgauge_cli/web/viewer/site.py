"""The viewer's two routes, behind the dashboard's guard."""

from pathlib import Path

import msgspec
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from skillgauge.errors import SkillgaugeError, message_of
from skillgauge.redact import redact
from skillgauge.wording import Lang, note
from skillgauge_cli.web.access import Access
from skillgauge_cli.web.guards import Guard
from skillgauge_cli.web.viewer.feedback import Sent, merge, overtaken
from skillgauge_cli.web.viewer.page import POLICY, render
from skillgauge_cli.web.viewer.rounds import read_cases

_MAX_FEEDBACK_BYTES = 2**20


def build(folder: Path, lang: Lang, access: Access) -> Starlette:
    def page(request: Request) -> Response:
        return HTMLResponse(render(folder, lang, served=True))

    async def save(request: Request) -> Response:
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > _MAX_FEEDBACK_BYTES:
                why = note("over the limit of {limit:,} bytes", limit=_MAX_FEEDBACK_BYTES)
                return PlainTextResponse(why.render(lang), 413)
        try:
            sent = msgspec.json.decode(body, type=Sent)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            return PlainTextResponse(str(error), 400)
        runs = [run.id for case in read_cases(folder) for run in case.runs]
        if any(review.run_id not in runs for review in sent.reviews):
            return PlainTextResponse(note("no such run in this round").render(lang), 400)
        if stale := overtaken(folder, sent):
            why = note("the feedback on {run} was changed elsewhere. Copy yours, then reload.", run=stale[0])
            return PlainTextResponse(why.render(lang), 409)
        merge(folder, sent, runs)
        return Response(status_code=204)

    def error(request: Request, error: Exception) -> Response:
        return PlainTextResponse(redact(message_of(error, lang)), 500)

    return Starlette(
        routes=[Route("/", page), Route("/feedback", save, methods=["POST"])],
        middleware=[Middleware(Guard, access, lang, f"{POLICY}; frame-ancestors 'none'")],
        exception_handlers={SkillgaugeError: error, OSError: error},
    )
