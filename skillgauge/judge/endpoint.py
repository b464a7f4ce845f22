"""One request through the SDK, which retries rate limits, server errors and lost connections itself."""

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from skillgauge import settings
from skillgauge.redact import MASK, excerpt
from skillgauge.wording import Note, note

if TYPE_CHECKING:
    import httpx2
    from anthropic.types import MessageParam

DEFAULT_URL = "https://api.anthropic.com"
DEFAULT_VARIABLE = "ANTHROPIC_API_KEY"
API_VERSION = "2023-06-01"
_RAW = "X-Stainless-Raw-Response"  # The SDK's note to itself on how to hand back the response.
RETRIES = 3
LONGEST_WAIT = 60  # Seconds.


class NoAnswer(Exception):
    def __init__(self, reason: Note) -> None:
        super().__init__(reason.render())
        self.reason = reason


class Endpoint(Struct, frozen=True):
    """`variable` holds its key, if it is given one. The ANTHROPIC_* variables are for the `ambient` one."""

    url: str
    variable: str | None
    ambient: bool

    @classmethod
    def of(cls, config: settings.Judge) -> "Endpoint":
        usual = _base(os.environ.get("ANTHROPIC_BASE_URL") or DEFAULT_URL)
        url = _base(config.base_url or usual)
        return cls(url, config.api_key_env or (DEFAULT_VARIABLE if url == usual else None), url == usual)

    @property
    def key(self) -> str:
        return os.environ.get(self.variable, "").strip() if self.variable else ""


def _base(url: str) -> str:
    return url.strip().rstrip("/").removesuffix("/messages").removesuffix("/v1")  # The SDK adds these.


class Block(Struct):
    type: str
    text: str | None = None


class Usage(Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None


class Reply(Struct):
    """The SDK does not check a response's shape, and compatible endpoints vary, so it is checked here."""

    content: list[Block]
    stop_reason: str | None = None
    usage: Usage | None = None

    @property
    def text(self) -> str:
        return "".join(block.text or "" for block in self.content if block.type == "text")


def send(
    config: settings.Judge, endpoint: Endpoint, system: str, messages: "list[MessageParam]", max_tokens: int
) -> Reply:
    import anthropic
    import httpx2

    url, key = endpoint.url, endpoint.key
    hooks: list[Callable[..., None]] = [] if endpoint.ambient else [partial(_set_headers, key)]

    def said(error: object) -> str:
        # A placeholder key for a local server, such as "x", must not eat the message's letters.
        return excerpt(str(error).replace(key, MASK) if len(key) >= 8 else str(error), 240)

    if endpoint.variable and not (key.isascii() and key.isprintable()):
        raise NoAnswer(note("{variable} holds characters that no key has", variable=endpoint.variable))
    try:
        with anthropic.Anthropic(
            api_key=key or "none",  # Given none, the SDK would look for credentials of its own.
            base_url=url,
            timeout=config.timeout,
            max_retries=RETRIES,
            # The SDK sends the key as a bearer token; some compatible endpoints read only this header.
            default_headers=None if url == DEFAULT_URL else {"X-Api-Key": key},
            http_client=anthropic.DefaultHttpxClient(
                follow_redirects=False, event_hooks={"request": hooks, "response": [_refuse_long_wait]}
            ),
        ) as client:
            raw = client.messages.with_raw_response.create(
                model=config.model, max_tokens=max_tokens, system=system, messages=messages
            )
            return msgspec.json.decode(raw.http_response.read(), type=Reply)
    except (anthropic.AuthenticationError, anthropic.PermissionDeniedError) as error:
        if not endpoint.variable:
            raise NoAnswer(
                note(
                    "the endpoint wants a key; name its variable in judge.api_key_env: {detail}",
                    detail=said(error),
                )
            ) from None
        raise NoAnswer(
            note(
                "the endpoint refused the key in {variable}: {detail}",
                variable=endpoint.variable,
                detail=said(error),
            )
        ) from None
    except anthropic.RateLimitError as error:
        raise NoAnswer(
            note("the endpoint's rate limit was reached; try again later: {detail}", detail=said(error))
        ) from None
    except anthropic.NotFoundError as error:
        raise NoAnswer(
            note("not found; check judge.model and judge.base_url: {detail}", detail=said(error))
        ) from None
    except anthropic.APIStatusError as error:
        raise NoAnswer(
            note(
                "the endpoint answered with status {status}: {detail}",
                status=error.status_code,
                detail=said(error),
            )
        ) from None
    except anthropic.APITimeoutError:
        raise NoAnswer(
            note("no answer in {seconds:g} seconds; raise judge.timeout", seconds=config.timeout)
        ) from None
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise NoAnswer(note("the response is not from a Messages API; check judge.base_url")) from None
    except (anthropic.AnthropicError, httpx2.InvalidURL, ValueError, OSError, ImportError) as error:
        # The last three come from proxy and certificate settings that the HTTP client can't use.
        raise NoAnswer(
            note("could not reach {url}: {detail}", url=said(url), detail=said(error.__cause__ or error))
        ) from None


def _set_headers(key: str, request: "httpx2.Request") -> None:
    """These and no others, whatever the SDK found in the environment."""
    wants_raw = request.headers[_RAW]
    request.headers.clear()
    request.headers.update(
        {
            "Host": request.url.netloc.decode(),
            "Content-Length": str(len(request.read())),
            "Content-Type": "application/json",
            "Accept": "application/json",
            "User-Agent": "skillgauge",
            "anthropic-version": API_VERSION,
            _RAW: wants_raw,
            **({"Authorization": f"Bearer {key}", "X-Api-Key": key} if key else {}),
        }
    )


def _refuse_long_wait(response: "httpx2.Response") -> None:
    """The SDK sleeps for as long as `retry-after` says, even for days. Someone is waiting for this answer."""
    from email.utils import mktime_tz, parsedate_tz
    from time import time

    asked = response.headers.get("retry-after", "0")
    try:
        wait = max(float(asked), float(response.headers.get("retry-after-ms", "0")) / 1000)
    except ValueError:
        wait = mktime_tz(date) - time() if (date := parsedate_tz(asked)) else 0
    if wait > LONGEST_WAIT:
        response.headers["x-should-retry"] = "false"
