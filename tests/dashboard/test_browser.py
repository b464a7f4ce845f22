import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.browser import chromium
from tests.support.hermes_home import DEPLOY, say, sh, user, view


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


def test_from_the_overview_to_the_broken_step_and_a_mark_with_scripts_off(cli, history, serving, browser):
    with serving() as url, browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(url)
        assert page.locator(".tile strong").all_inner_texts()[:2] == ["26", "77%"]
        page.get_by_text("got worse").click()
        assert page.locator(".chart").first.locator(".version").all_text_contents() == ["#2"]
        assert "--fast" in page.locator(".added").last.inner_text()
        assert [step.locator(".deviated").count() for step in page.locator(".step").all()] == [0, 6, 0]
        page.locator(".step .deviated").last.click()
        assert "sitegen build" in page.locator(".alignment svg").text_content()
        assert "sitegen build" in page.locator(".timeline li", has=page.locator(".pill.bad")).inner_text()
        for button, outcome in (("Right", "verified"), ("Clear the mark", "failed")):
            page.get_by_role("button", name=button).click()
            assert page.locator("h1 .pill").inner_text() == outcome
            assert cli.json("show", history[-1]["id"])["outcome"] == outcome
        page.get_by_role("link", name="deploy-site").click()
        page.get_by_role("link", name="Map its steps").last.click()
        assert (page.locator(".step .done").count(), page.locator(".step .deviated").count()) == (60, 0)


def test_the_theme_follows_the_system_and_choices_are_remembered(serving, browser):
    with serving() as url, browser.new_context(color_scheme="dark") as context:
        page = context.new_page()
        red = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
        page.goto(url)
        assert page.evaluate(red) < 50
        for name in ("Light", "中文", "队列"):
            page.get_by_role("link", name=name).click()
        page.wait_for_load_state()
        assert (page.inner_text("h1"), page.evaluate(red) > 200) == ("队列", True)


def test_every_page_fits_a_phone_loads_only_its_own_files_and_keeps_text_as_text(
    cli, home, history, serving, browser
):
    markup = "<u id=planted>" + "x" * 70
    text = DEPLOY.replace("Run the tests", "Run <u id=planted> tests")
    home.add(user(f"Deploy {markup}"), view(text), sh("npm test", f"error: {markup}", 1), say(markup))
    cli("scan")
    use = cli.json("uses")["uses"][-1]["id"]
    with serving() as url, browser.new_context(viewport={"width": 360, "height": 740}) as context:
        page, asked, complaints = context.new_page(), [], []
        url = page.goto(url).url
        page.on("request", lambda request: asked.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        for lang in ("en", "zh"):
            for path in ("?", "skill?name=deploy-site&", "uses?", "alerts?", "queue?", f"uses/{use}?"):
                assert page.goto(f"{url}{path}lang={lang}").status == 200
                assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
                assert page.locator("#planted, script").count() == 0
        assert markup in page.inner_text(".story")
    assert {address[: len(url)] for address in asked} == {url}
    assert complaints == []


def test_open_keeps_the_token_off_the_command_line(serving, browser, tmp_path, data_folder, monkeypatch):
    (fake := tmp_path / "browser").write_text('#!/bin/sh\necho "$@" > "$0.part" && mv "$0.part" "$0.given"\n')
    fake.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(fake))
    with serving("--open"), browser.new_context() as context:
        given, deadline = tmp_path / "browser.given", time.monotonic() + 60
        while not given.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        file = data_folder / "dashboard.html"
        assert given.read_text().strip() == file.as_uri() and file.stat().st_mode & 0o777 == 0o600
        page = context.new_page()
        page.goto(file.as_uri(), wait_until="commit")
        page.get_by_role("link", name="Queue").click()
        assert page.inner_text("h1") == "Queue" and "token" not in page.url


def test_another_port_gets_no_cookie_and_two_servers_keep_their_own(serving, browser):
    seen = []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers["Cookie"])
            self.send_response(200)
            self.end_headers()

    with (
        serving() as first,
        serving() as second,
        ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as other,
        browser.new_context() as context,
    ):
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page = context.new_page()
        entered = [page.goto(link).url for link in (first, second)]
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
        assert set(seen) == {None}
        assert [page.goto(url).status for url in entered] == [200, 200]
        context.clear_cookies()
        assert page.goto(entered[0]).status == 401
