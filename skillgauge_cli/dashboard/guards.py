"""Who may ask, and what a browser may do with the answer."""

import re
from collections.abc import Callable
from ipaddress import ip_address
from secrets import compare_digest
from urllib.parse import quote, urlencode

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp

from skillgauge.wording import Note, note

COOKIE = "skillgauge_token"
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # With no-referrer, our own forms would send `Origin: null`.
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    """Whether a Host header names this machine in a way that nobody else's DNS can."""
    match = re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9.]+))(?::[0-9]+)?", host.lower())
    name = (match[1] or match[2]) if match else ""
    try:
        return name == "localhost" or ip_address(name).is_loopback
    except ValueError:
        return False


def address(request: Request, **changes: object) -> str:
    """This page with some parameters changed, or dropped by None. It never leads to another site."""
    query = urlencode({k: v for k, v in {**request.query_params, **changes}.items() if v is not None})
    return "/" + quote(request.scope["path"].lstrip("/")) + (f"?{query}" if query else "")


class Guard(BaseHTTPMiddleware):
    """With a token any Host will do, since a rebound name has no cookie of ours."""

    def __init__(self, app: ASGIApp, token: str | None, refuse: Callable[[int, Note], Response]) -> None:
        super().__init__(app)
        self._token, self._refuse = token, refuse

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = self._intercept(request) or await call_next(request)
        response.headers.update(HEADERS)
        return response

    def _intercept(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._token and not is_loopback(host):
            return self._refuse(403, note("Open the dashboard as localhost, or set SKILLGAUGE_TOKEN."))
        reads = request.method in ("GET", "HEAD")
        if origin not in (f"http://{host}", f"https://{host}") and (origin or not reads):
            return self._refuse(403, note("This request did not come from the dashboard's own pages."))
        if not self._token:
            return None
        if reads and self._fits(request.query_params.get("token")):
            response = RedirectResponse(address(request, token=None), 303)
            response.set_cookie(COOKIE, self._token, httponly=True, secure=request.scope["scheme"] == "https")
            return response
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._fits(request.cookies.get(COOKIE)) or self._fits(bearer):
            return None
        refusal = self._refuse(401, note("A token is needed: open this address with ?token= and the token."))
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal

    def _fits(self, offered: str | None) -> bool:
        return bool(offered and self._token and compare_digest(offered.encode(), self._token.encode()))
