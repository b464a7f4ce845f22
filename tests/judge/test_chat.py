import pytest
from msgspec import Struct

from skillgauge import settings
from skillgauge.judge import Judge
from tests.judge.improving import lab_with_a_skill
from tests.support.messages_api import MessagesServer, Raw, error


class Word(Struct):
    word: str


class ChatServer(MessagesServer):
    path = "/v1/chat/completions"

    def _reply(self, path, request):
        return super()._reply("/v1/messages" if path == self.path else "/elsewhere", request)


def completion(content='{"word": "好"}', finish_reason="stop", **fields):
    usage = {"prompt_tokens": 1000, "completion_tokens": 200, "prompt_tokens_details": {"cached_tokens": 400}}
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return Raw(200, {"choices": [choice], "usage": usage} | fields)


@pytest.fixture
def chat(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "ambient-openai-key")
    monkeypatch.setenv("OPENAI_ORG_ID", "ambient-organisation")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "ambient-anthropic-key")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "ambient-token")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: ambient-header")
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with ChatServer() as server:
        yield server


def ask(url, **options):
    config = settings.Judge(api="openai", model="own", base_url=url, **options)
    prices = {"own": settings.Price(2, 10, cache_read=1)}
    return Judge(settings.Settings(judge=config, prices=prices)).ask("Say a word.", {"text": "t"}, Word)


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_an_answer_with_its_tokens_and_cost(chat, ending):
    chat.script(completion())
    got = ask(chat.url + ending)
    assert (got.value, got.input_tokens, got.output_tokens) == (Word("好"), 1000, 200)
    assert got.cost_usd == pytest.approx((600 * 2 + 400 + 200 * 10) / 1e6)
    assert [message["role"] for message in chat.requests[0]["messages"]] == ["system", "user"]


def test_a_providers_own_path_is_kept(chat):
    chat.path = "/api/paas/v4/chat/completions"
    chat.script(completion([{"type": "thinking"}, {"type": "text", "text": '{"word": "a"}'}], usage=None))
    got = ask(f"{chat.url}/api/paas/v4")
    assert (got.value, got.input_tokens, got.cost_usd) == (Word("a"), None, None)


def test_an_endpoint_gets_only_the_key_that_was_named_for_it(chat, monkeypatch):
    monkeypatch.setenv("LOCAL_KEY", "the-chosen-key")
    chat.script(*[completion()] * 3)
    ask(chat.url)
    ask(chat.url, api_key_env="LOCAL_KEY")
    assert "ambient" not in "".join(map(str, chat.headers))
    monkeypatch.setenv("OPENAI_BASE_URL", f"{chat.url}/v1")
    ask(None)
    keys = [headers["Authorization"] for headers in chat.headers]
    assert keys == [None, "Bearer the-chosen-key", "Bearer ambient-openai-key"]
    assert str(chat.headers[2]).count("ambient") == 1


def test_a_redirect_is_not_followed(chat):
    with ChatServer() as other:
        chat.script(Raw(307, {}, {"location": other.url + other.path}))
        assert (ask(chat.url).status, other.requests) == ("failed", [])


def test_a_server_that_wants_the_newer_limit_gets_it(chat):
    refusal = error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    chat.script(refusal, error(429), completion("{", "length"), completion())
    assert ask(chat.url).value == Word("好")
    assert [request.get("max_completion_tokens") for request in chat.requests] == [None, 4096, 4096, 8192]


def test_a_second_try_is_held_to_the_schema_where_the_server_can(chat):
    chat.script(completion("Perhaps."), error(400, "This response_format is unavailable"), completion())
    assert ask(chat.url).value == Word("好")
    assert ["response_format" in request for request in chat.requests] == [False, True, False]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (completion(None, "content_filter"), "declined"),
        (completion(choices=[]), "not a chat completion"),
        (Raw(200, b"<html>"), "not a chat completion"),
        (error(401), "judge.api_key_env"),
        (error(400, "the context is too long"), "the context is too long"),
    ],
)
def test_a_failure_has_a_reason(chat, reply, reason):
    chat.script(reply)
    got = ask(chat.url)
    assert got.status == "failed" and reason in got.reason.render()


@pytest.mark.slow
def test_improve_gets_its_proposals_from_it(chat, cli, tmp_path, data_folder):
    arguments = lab_with_a_skill(
        tmp_path, data_folder, f'api = "openai"\nmodel = "m"\nbase_url = "{chat.url}"'
    )
    chat.script(completion('{"descriptions": ["Files a bill."]}'))
    assert '+description: "Files a bill."' in cli("improve", *arguments).stdout
