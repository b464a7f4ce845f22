"""One request through the SDK, which retries rate limits, server errors and lost connections itself."""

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
RETRIES = 3
LONGEST_WAIT = 60  # Seconds.


class NoAnswer(Exception):
    def __init__(self, reason: Note) -> None:
        super().__init__(reason.render())
        self.reason = reason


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
    config: settings.Judge, url: str, key: str, system: str, messages: "list[MessageParam]", max_tokens: int
) -> Reply:
    import anthropic
    import httpx2

    def said(error: object) -> str:
        # A placeholder key for a local server, such as "x", must not eat the message's letters.
        return excerpt(str(error).replace(key, MASK) if len(key) >= 8 else str(error), 240)

    if not (key.isascii() and key.isprintable()):
        raise NoAnswer(note("{variable} holds characters that no key has", variable=config.api_key_env))
    try:
        with anthropic.Anthropic(
            api_key=key,
            base_url=url,
            timeout=config.timeout,
            max_retries=RETRIES,
            # The SDK sends the key as a bearer token; some compatible endpoints read only this header.
            default_headers=None if url == DEFAULT_URL else {"X-Api-Key": key},
            http_client=anthropic.DefaultHttpxClient(
                follow_redirects=False, event_hooks={"response": [_refuse_long_wait]}
            ),
        ) as client:
            raw = client.messages.with_raw_response.create(
                model=config.model, max_tokens=max_tokens, system=system, messages=messages
            )
            return msgspec.json.decode(raw.http_response.read(), type=Reply)
    except (anthropic.AuthenticationError, anthropic.PermissionDeniedError) as error:
        raise NoAnswer(
            note(
                "the endpoint refused the key in {variable}: {detail}",
                variable=config.api_key_env,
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
