"""Who may ask, and what a browser may do with the answer."""

from urllib.parse import quote, urlencode

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp

from skillgauge.wording import Lang, Note, note
from skillgauge_cli.web.access import Access
from skillgauge_cli.web.dashboard.preferences import language

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # With no-referrer, our own forms would send `Origin: null`.
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def address(request: Request, **changes: object) -> str:
    """This page with some parameters changed, or dropped by None. It never leads to another site."""
    query = urlencode({k: v for k, v in {**request.query_params, **changes}.items() if v is not None})
    return "/" + quote(request.scope["path"].lstrip("/")) + (f"?{query}" if query else "")


class Guard(BaseHTTPMiddleware):
    """Any Host will do, since a rebound name has no cookie of ours."""

    def __init__(self, app: ASGIApp, access: Access, lang: Lang, policy: str | None = None) -> None:
        """`policy` replaces the usual Content Security Policy."""
        super().__init__(app)
        self._access, self._lang = access, lang
        self._headers = HEADERS | ({"Content-Security-Policy": policy} if policy else {})

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        if request.scope["path"].startswith(f"{self._access.root}/"):
            request.scope["root_path"] = self._access.root
        response = self._intercept(request) or await call_next(request)
        response.headers.update(self._headers)
        return response

    def _intercept(self, request: Request) -> Response | None:
        access, host, origin = self._access, request.headers.get("host", ""), request.headers.get("origin")
        reads = request.method in ("GET", "HEAD")
        if origin not in (f"http://{host}", f"https://{host}") and (origin or not reads):
            return self._refuse(
                request, 403, note("This request did not come from the dashboard's own pages.")
            )
        if reads and access.admits(request.query_params.get("token")):
            return _welcome(request, access)
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if access.admits(request.cookies.get(access.cookie)) or access.admits(bearer):
            return None
        why = note("A token is needed: open the link that the command printed, which is new at each start.")
        refusal = self._refuse(request, 401, why)
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal

    def _refuse(self, request: Request, status: int, why: Note) -> Response:
        return PlainTextResponse(why.render(language(request, self._lang)), status)


def is_browser(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def _welcome(request: Request, access: Access) -> Response:
    """Trades the token for a cookie. No page can lure a program to another port, so its fits any path."""
    root = access.root if is_browser(request) else ""
    page = address(request, token=None).removeprefix(request.scope.get("root_path", ""))
    response = RedirectResponse(root + "/" + page.lstrip("/"), 303)
    secure = request.scope["scheme"] == "https"
    response.set_cookie(access.cookie, access.key, path=f"{root}/", httponly=True, secure=secure)
    return response
