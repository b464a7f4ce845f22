import socket
import sys

import httpx
import pytest
from click.testing import CliRunner

from skillgauge.errors import MissingExtraError, SkillgaugeError
from skillgauge_cli.commands.serve import serve
from skillgauge_cli.context import App
from skillgauge_cli.web.access import Access
from tests.support.dashboard import TOKEN, stranger


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:9", "127.0.0.1:8765", "[::1]:8765"])
def test_a_loopback_host_is_served_under_a_strict_policy(visit, host):
    response = visit().get("/", headers={"host": host})
    assert response.status_code == 200
    assert "default-src 'none'" in response.headers["content-security-policy"]
    assert "unsafe" not in response.headers["content-security-policy"]


@pytest.mark.parametrize(
    "host",
    ["localhost", "127.0.0.1:8765", "example.test", "127.0.0.1.example.test", "localhost@example.test", ""],
)
def test_no_host_is_served_without_the_token(host):
    assert stranger(App.load()).get("/", headers={"host": host}).status_code == 401


def test_only_our_own_pages_can_mark(cli, visit, history):
    use, client = history[0]["id"], visit()
    path = f"/uses/{use}/mark/wrong"
    for origin in (None, "null", "http://example.test", "http://127.0.0.1:9"):
        assert client.post(path, headers={"origin": origin} if origin else {}).status_code == 403
    assert client.get(path).status_code == 405
    assert cli.json("show", use)["outcome"] != "failed"
    assert client.post(path, headers={"origin": "http://127.0.0.1:8765"}).status_code == 200
    assert cli.json("show", use)["outcome"] == "failed"


@pytest.mark.parametrize("verb", ["dismiss", "restore", "fix/0", "undo/0"])
def test_only_our_own_pages_can_act_on_a_finding(cli, visit, history, verb):
    [finding] = cli.json("findings")["findings"]
    path, own = f"/findings/{finding['id']}/{verb}", {"origin": "http://127.0.0.1:8765"}
    for origin in (None, "null", "http://example.test", "http://127.0.0.1:9"):
        assert visit().post(path, headers={"origin": origin} if origin else {}).status_code == 403
    assert stranger(App.load()).post(path, headers=own).status_code == 401
    assert visit().get(path).status_code == 405
    assert cli.json("findings")["findings"] == [finding]


def test_a_token_is_asked_for_and_then_leaves_the_address():
    client = stranger(App.load())
    for path in ("/", "/static/style.css", "/?token=wrong", "/?token=令牌", "/?token="):
        assert client.get(path).status_code == 401
    assert (
        client.get("/", headers={"authorization": f"Bearer {TOKEN}", "host": "box.test"}).status_code == 200
    )
    entered = client.get(f"/alerts?token={TOKEN}&lang=zh")
    assert (entered.status_code, str(entered.url)) == (200, "http://127.0.0.1:8765/alerts?lang=zh")
    assert TOKEN not in entered.text
    assert client.get("/queue").status_code == 200


def test_no_redirect_leaves_the_site():
    response = stranger(App.load()).get(
        f"http://127.0.0.1:8765//example.test?token={TOKEN}", follow_redirects=False
    )
    assert response.headers["location"] == "/example.test"


def test_by_default_the_port_alone_shows_nothing_and_the_printed_link_shows_all(serving, history):
    with serving() as link, httpx.Client(trust_env=False, follow_redirects=True, timeout=60) as client:
        base = link.partition("/?token=")[0]
        paths = ("/", "/uses", f"/uses/{history[0]['id']}", "/alerts", "/queue", "/static/style.css")
        assert {client.get(base + path).status_code for path in (*paths, "/none")} == {401}
        mark = client.post(f"{base}{paths[2]}/mark/wrong", headers={"origin": base})
        assert (mark.status_code, client.get(link).status_code) == (401, 200)
        assert {client.get(base + path).status_code for path in paths} == {200}


def test_a_short_token_is_refused():
    with pytest.raises(SkillgaugeError, match="16 or more"):
        Access.new("short")


def test_the_command_uses_a_chosen_token_and_does_not_print_it(serving, monkeypatch):
    monkeypatch.setenv("SKILLGAUGE_TOKEN", TOKEN)
    with serving() as url, httpx.Client(trust_env=False, follow_redirects=True, timeout=60) as client:
        assert url.startswith("http://127.0.0.1:") and TOKEN not in url
        assert client.get(url).status_code == 401
        assert client.get(url, params={"token": TOKEN}).status_code == 200


def test_a_port_in_use_is_one_line(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in cli("serve", "--port", taken.getsockname()[1], exits=(2,)).stderr


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert isinstance(CliRunner().invoke(serve).exception, MissingExtraError)
