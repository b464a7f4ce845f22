"""The visitor's language and theme, which cookies remember."""

from starlette.requests import Request
from starlette.responses import Response

from skillgauge.wording import Lang

PREFERENCES = {"lang": ("en", "zh"), "theme": ("auto", "light", "dark")}
_YEAR = 365 * 86_400


def preferred(request: Request, name: str) -> str | None:
    offers = (request.query_params.get(name), request.cookies.get(f"skillgauge_{name}"))
    return next((offer for offer in offers if offer in PREFERENCES[name]), None)


def language(request: Request, usual: Lang) -> Lang:
    return "zh" if (preferred(request, "lang") or usual) == "zh" else "en"


def remember(request: Request, response: Response) -> Response:
    for name, allowed in PREFERENCES.items():
        if (value := request.query_params.get(name, "")) in allowed:
            response.set_cookie(f"skillgauge_{name}", value, max_age=_YEAR, httponly=True)
    return response
