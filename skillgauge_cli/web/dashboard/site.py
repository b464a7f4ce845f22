"""Routes, links, and the visitor's language and theme."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote, urlencode

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from daemon.examining import examine
from skillgauge.errors import SkillgaugeError, StoreError, message_of
from skillgauge.fixes.offers import can_be_fixed
from skillgauge.fixes.plan import RefusedError
from skillgauge.labels import AGENTS
from skillgauge.redact import printable, redact
from skillgauge.reports.templates import fill
from skillgauge.wording import tr
from skillgauge_cli.context import App
from skillgauge_cli.web.access import Access
from skillgauge_cli.web.dashboard import actions
from skillgauge_cli.web.dashboard.pages import findings, skills, spend, upkeep, uses
from skillgauge_cli.web.dashboard.preferences import PREFERENCES, language, preferred, remember
from skillgauge_cli.web.dashboard.visit import CARRIED, PERIODS, Context, NotFoundError, Visit
from skillgauge_cli.web.guards import Guard, address, is_browser
from store.database import Store
from store.team import machines, only_machine

TEMPLATES = Path(__file__).with_name("templates")
_STATUSES = {StoreError: 503, OSError: 500, NotFoundError: 404, RefusedError: 409}
Handler = Callable[[Request], Response]


class Site:
    """Handlers are not async, so each runs in a thread, with a `Store` of its own."""

    def __init__(self, app: App, root: str) -> None:
        self._app, self._root = app, root

    def page(self, view: Callable[[Visit], Context]) -> Handler:
        def handle(request: Request) -> Response:
            if is_browser(request) and not PREFERENCES.keys().isdisjoint(request.query_params):
                # Out of the address, where going back to it would choose them again.
                plain = address(request, **dict.fromkeys(PREFERENCES))
                return remember(request, RedirectResponse(plain, 303))
            own = self._app.settings.team.machine_name()
            with Store(self._app.folder) as store:
                visit, known = self._visit(request, store), machines(store, own)
                machine = visit.choice("machine", known)
                if machine and view is not uses.use:
                    only_machine(store, machine, own)
                    examine(store, narrowed=True)
                context = view(visit) | {"machines": known, "machine": machine, "days": visit.days}
            return self._render(request, view.__name__, context)

        return handle

    def action(self, act: Callable[[Visit], str]) -> Handler:
        """`act` changes something, and names the page that shows the result."""

        def handle(request: Request) -> Response:
            with Store(self._app.folder) as store:
                path = act(self._visit(request, store))
            return RedirectResponse(self._link(request, path), 303)

        return handle

    def error(self, request: Request, error: Exception) -> Response:
        lang = language(request, self._app.lang)
        if isinstance(error, HTTPException):
            status, message = error.status_code, tr(lang, "There is no such page.")
        else:
            status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400)
            message = redact(message_of(error, lang))
        values = {"status": status, "message": message, "is_action": request.method == "POST"}
        return self._render(request, "error", values, status)

    def _visit(self, request: Request, store: Store) -> Visit:
        return Visit(self._app, store, language(request, self._app.lang), _asked(request))

    def _link(self, request: Request, path: str, **query: object) -> str:
        carried = {name: value for name, value in _asked(request).items() if name in CARRIED}
        given = urlencode({name: value for name, value in (carried | query).items() if value is not None})
        return self._root + quote(path) + (f"?{given}" if given else "")

    def _render(self, request: Request, name: str, context: Context, status: int = 200) -> Response:
        # A choice that caused an error must not follow the visitor out of it.
        dropped = dict.fromkeys(CARRIED if status == 400 else ())
        common = {
            "page": name,
            "root": self._root,
            "theme": preferred(request, "theme") or "auto",
            "asked": _asked(request),
            "link": lambda path, **query: self._link(request, path, **dropped | query),
            "here": lambda **changes: address(request, **dict.fromkeys(PREFERENCES) | changes),
            "can_be_fixed": can_be_fixed,
            "AGENTS": AGENTS,
            "CARRIED": CARRIED,
            "PERIODS": PERIODS,
        }
        html = fill(f"{name}.html", language(request, self._app.lang), common | context, TEMPLATES)
        return remember(request, HTMLResponse(printable(html), status))


def _asked(request: Request) -> dict[str, str]:
    return {name: value for name, value in {**request.query_params, **request.path_params}.items() if value}


def build(app: App, access: Access) -> Starlette:
    site = Site(app, access.root)
    pages = {
        "/": findings.overview,
        "/findings": findings.findings,
        "/findings/{id}": findings.finding,
        "/spend": spend.spend,
        "/skills": skills.skills,
        "/skill": skills.skill,
        "/uses": uses.uses,
        "/uses/{id}": uses.use,
        "/alerts": upkeep.alerts,
        "/queue": upkeep.queue,
    }
    changes = {
        "/uses/{id}/mark/{mark}": actions.mark,
        "/findings/{id}/dismiss": actions.dismiss,
        "/findings/{id}/restore": actions.restore,
        "/findings/{id}/fix/{shown}": actions.fix,
        "/findings/{id}/undo/{shown}": actions.undo,
    }
    return Starlette(
        routes=[
            *(Route(path, site.page(view)) for path, view in pages.items()),
            *(Route(path, site.action(act), methods=["POST"]) for path, act in changes.items()),
            Mount("/static", StaticFiles(directory=TEMPLATES.with_name("static"))),
        ],
        middleware=[Middleware(Guard, access, app.lang)],
        exception_handlers={HTTPException: site.error, SkillgaugeError: site.error, OSError: site.error},
    )
