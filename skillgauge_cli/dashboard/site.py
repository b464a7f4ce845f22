"""Routes, templates, and the visitor's language and theme."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from skillgauge.errors import SkillgaugeError, StoreError
from skillgauge.redact import redact
from skillgauge.reports import diagram, labels
from skillgauge.reports.blocks import Diff
from skillgauge.reports.page import block_html
from skillgauge.wording import Lang, tr
from skillgauge_cli.context import App
from skillgauge_cli.dashboard import charts, pages
from skillgauge_cli.dashboard.access import Access
from skillgauge_cli.dashboard.guards import Guard, address
from store.database import Store
from store.marks import mark_use
from store.team import machines, only_machine

_HERE = Path(__file__).parent
_CHOICES = {"lang": ("en", "zh"), "theme": ("auto", "light", "dark")}
_STATUSES = {StoreError: 503, pages.NotFoundError: 404}
_YEAR = 365 * 86_400


def link(root: str, path: str, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value is not None})
    return root + quote(path) + (f"?{given}" if given else "")


def templates(root: str = "") -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(link=partial(link, root), KINDS=diagram.KINDS, sparkline=charts.sparkline)
    environment.filters.update(
        score=labels.score,
        usd=labels.usd,
        percent=labels.percent,
        tokens=labels.tokens,
        duration=labels.duration,
        time=labels.local_time,
        success=labels.success,
        shell=labels.shell_word,
        redact=redact,
        number=lambda count: labels.UNKNOWN if count is None else f"{count:,}",
        # These two escape all of the text that they are given.
        diff=lambda text: Markup(block_html(Diff(text), "en")),
        diagram=lambda rows, lang: Markup(diagram.svg(rows, lang)),
    )
    return environment


def _chosen(request: Request, name: str) -> str | None:
    offers = (request.query_params.get(name), request.cookies.get(f"skillgauge_{name}"))
    return next((offer for offer in offers if offer in _CHOICES[name]), None)


class Site:
    """Handlers are not async, so each runs in a thread, with a `Store` of its own."""

    def __init__(self, app: App, root: str) -> None:
        self._app, self._root, self._templates = app, root, templates(root)

    def page(self, view: Callable[[pages.Visit], pages.Context]) -> Callable[[Request], Response]:
        def handle(request: Request) -> Response:
            own = self._app.settings.team.machine_name()
            wanted = request.query_params.get(
                "machine", unquote(request.cookies.get("skillgauge_machine", ""))
            )
            with Store(self._app.folder) as store:
                known = machines(store, own)
                machine = wanted if wanted in known else ""
                if machine and view is not pages.use:
                    only_machine(store, machine, own)
                asked = {**request.query_params, **request.path_params}
                context = view(pages.Visit(self._app, store, self._lang(request), asked))
            response = self._render(request, view.__name__, context | {"machines": known, "machine": machine})
            if "machine" in request.query_params:
                response.set_cookie("skillgauge_machine", quote(machine), httponly=True)
            return response

        return handle

    def mark(self, request: Request) -> Response:
        word = request.path_params["mark"]
        if word not in ("right", "wrong", "clear"):
            raise HTTPException(404)
        with Store(self._app.folder) as store:
            use = pages.find_use(store, request.path_params["id"])
            mark_use(store, use.id, None if word == "clear" else word)
        return RedirectResponse(link(self._root, f"/uses/{use.id}"), 303)

    def error(self, request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            status, message = error.status_code, tr(self._lang(request), "There is no such page.")
        else:
            status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400)
            message = redact(str(error))
        return self._render(request, "error", {"status": status, "message": message}, status)

    def _lang(self, request: Request) -> Lang:
        return "zh" if (_chosen(request, "lang") or self._app.lang) == "zh" else "en"

    def _render(self, request: Request, name: str, context: pages.Context, status: int = 200) -> Response:
        lang = self._lang(request)
        html = self._templates.get_template(f"{name}.html").render(
            context,
            page=name,
            lang=lang,
            theme=_chosen(request, "theme") or "auto",
            tr=partial(tr, lang),
            term=partial(labels.term, lang=lang),
            here=lambda **changes: address(request, **dict.fromkeys(_CHOICES) | changes),
        )
        response = HTMLResponse(html, status)
        for choice, allowed in _CHOICES.items():
            if (value := request.query_params.get(choice, "")) in allowed:
                response.set_cookie(f"skillgauge_{choice}", value, max_age=_YEAR, httponly=True)
        return response


def build(app: App, access: Access) -> Starlette:
    site = Site(app, access.root)
    return Starlette(
        routes=[
            Route("/", site.page(pages.overview)),
            Route("/skill", site.page(pages.skill)),
            Route("/uses", site.page(pages.uses)),
            Route("/uses/{id}", site.page(pages.use)),
            Route("/uses/{id}/mark/{mark}", site.mark, methods=["POST"]),
            Route("/alerts", site.page(pages.alerts)),
            Route("/queue", site.page(pages.queue)),
            Mount("/static", StaticFiles(directory=_HERE / "static")),
        ],
        middleware=[
            Middleware(Guard, access, lambda status, why: PlainTextResponse(why.render(app.lang), status))
        ],
        exception_handlers={HTTPException: site.error, SkillgaugeError: site.error},
    )
