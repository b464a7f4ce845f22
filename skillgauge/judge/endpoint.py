"""A model behind a URL. For both APIs, the SDK retries rate limits, server errors and lost connections."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec

from skillgauge import settings
from skillgauge.judge.chat_api import ChatApi
from skillgauge.judge.messages_api import MessagesApi
from skillgauge.judge.route import NoAnswer, Question, Reply, too_slow
from skillgauge.redact import MASK, excerpt
from skillgauge.wording import Note, note

if TYPE_CHECKING:
    import anthropic
    import httpx2

DEFAULT_MODEL = "claude-sonnet-4-6"
_RAW = "X-Stainless-Raw-Response"  # The SDK's note to itself on how to hand back the response.
RETRIES = 3
LONGEST_WAIT = 60  # Seconds.


class Endpoint:
    """An API's usual variables belong to its usual URL. Any other gets only the key that was named for it."""

    def __init__(self, config: settings.Judge) -> None:
        self._api = api = ChatApi() if config.api == "openai" else MessagesApi()
        self._timeout = config.timeout
        usual = api.base(os.environ.get(api.url_variable) or api.url)
        self.model = config.model or DEFAULT_MODEL
        self.address = api.base(config.base_url or usual)
        self._is_usual = self.address == usual
        self._variable = config.api_key_env or (api.key_variable if self._is_usual else None)
        self.key = os.environ.get(self._variable, "").strip() if self._variable else ""
        self.obstacle: Note | None = None
        if self._variable and not self.key:
            self.obstacle = note("{variable} is not set", variable=self._variable)

    def send(self, question: Question) -> Reply:
        import anthropic
        import httpx2

        if self._variable and not (self.key.isascii() and self.key.isprintable()):
            raise NoAnswer(note("{variable} holds characters that no key has", variable=self._variable))
        try:
            with self._client() as client:
                return self._api.ask(client, self.model, question)
        except anthropic.APIStatusError as error:
            raise NoAnswer(self._refusal(error.status_code, self._said(error))) from None
        except anthropic.APITimeoutError:
            raise NoAnswer(too_slow(self._timeout)) from None
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise NoAnswer(self._api.not_this_api) from None
        except (anthropic.AnthropicError, httpx2.InvalidURL, ValueError, OSError, ImportError) as error:
            # The last three come from proxy and certificate settings that the HTTP client can't use.
            url, detail = self._said(self.address), self._said(error.__cause__ or error)
            raise NoAnswer(note("could not reach {url}: {detail}", url=url, detail=detail)) from None

    def _client(self) -> "anthropic.Anthropic":
        import anthropic

        is_the_sdks_own = self._is_usual and isinstance(self._api, MessagesApi)
        hooks: list[Callable[..., None]] = [] if is_the_sdks_own else [self._set_headers]
        return anthropic.Anthropic(
            api_key=self.key or "none",  # Given none, the SDK would look for credentials of its own.
            base_url=self.address,
            timeout=self._timeout,
            max_retries=RETRIES,
            # The SDK sends the key as a bearer token; some compatible endpoints read only this header.
            default_headers=None if self.address == MessagesApi.url else {"X-Api-Key": self.key},
            http_client=anthropic.DefaultHttpxClient(
                follow_redirects=False, event_hooks={"request": hooks, "response": [_refuse_long_wait]}
            ),
        )

    def _set_headers(self, request: "httpx2.Request") -> None:
        """These and no others, whatever the SDK found in the environment."""
        wants_raw = {_RAW: request.headers[_RAW]} if _RAW in request.headers else {}
        request.headers.clear()
        request.headers.update(
            {
                "Host": request.url.netloc.decode(),
                "Content-Length": str(len(request.read())),
                "Content-Type": "application/json",
                "Accept": "application/json",
                "User-Agent": "skillgauge",
                **wants_raw,
                **self._api.headers(self.key),
            }
        )

    def _said(self, error: object) -> str:
        # A placeholder key for a local server, such as "x", must not eat the message's letters.
        return excerpt(str(error).replace(self.key, MASK) if len(self.key) >= 8 else str(error), 240)

    def _refusal(self, status: int, detail: str) -> Note:
        if status in (401, 403) and self._variable:
            return note(
                "the endpoint refused the key in {variable}: {detail}", variable=self._variable, detail=detail
            )
        if status in (401, 403):
            return note(
                "the endpoint wants a key; name its variable in judge.api_key_env: {detail}", detail=detail
            )
        if status == 429:
            return note("the endpoint's rate limit was reached; try again later: {detail}", detail=detail)
        if status == 404:
            return note("not found; check judge.model and judge.base_url: {detail}", detail=detail)
        return note("the endpoint answered with status {status}: {detail}", status=status, detail=detail)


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
