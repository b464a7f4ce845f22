"""DingTalk, WeCom and Feishu refuse a message with HTTP 200 and an error code, which apprise misses."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from skillgauge.sources.values import mapping

_FEISHU = ("feishu://", "lark://")
_FEISHU_PATH = "/open-apis/"


@contextmanager
def watch_for_refusals(url: str) -> Iterator[list[object]]:
    """Gathers the error codes of the answers. apprise shows none, so they are read from `requests`."""
    session = import_module("requests").Session
    send, codes = session.send, []

    def send_and_look(self: Any, request: Any, **options: Any) -> Any:
        response = send(self, request, **options)
        is_feishu = url.lower().startswith(_FEISHU) or _FEISHU_PATH in request.url
        if code := _error_code(response, is_feishu=is_feishu):
            codes.append(code)
        return response

    session.send = send_and_look
    try:
        yield codes
    finally:
        session.send = send


def _error_code(response: Any, *, is_feishu: bool) -> object:
    """Other services have a `code` too, and by some of them 200 or 1000 means success."""
    try:
        answer = mapping(response.json())
    except ValueError:
        return None
    names = ("errcode", "code", "StatusCode") if is_feishu else ("errcode",)
    return next((answer[name] for name in names if answer.get(name) not in (None, 0, "0")), None)
