import threading
import time
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from skillgauge.wording import tr
from tests.support.browser import chromium, follow
from tests.support.hermes_home import DEPLOY, say, sh, user, view


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize(("width", "height"), [(1366, 768), (390, 700)])
def test_a_newcomer_s_jobs_with_scripts_off(cli, lately, serving, browser, lang, width, height):
    size, said = {"width": width, "height": height}, partial(tr, lang)
    with serving() as url, browser.new_context(java_script_enabled=False, viewport=size) as context:
        page = context.new_page()
        page.goto(f"{url}&lang={lang}")
        for first_screen in (".figure", ".findings li >> nth=1"):
            box = page.locator(first_screen).bounding_box()
            assert box["y"] + box["height"] < height

        totals = []
        for days in (30, 7):
            follow(page.get_by_role("link", name=said("{days} days", days=days)))
            totals.append(page.inner_text(".figure strong"))
            assert page.locator(".bar").count()
        assert len(set(totals)) == 2
        follow(page.locator("nav").get_by_role("link", name=said("Spend")))
        follow(page.get_by_role("link", name=said("Job"), exact=True))
        assert page.inner_text(".tile strong") == totals[1] and page.locator(".bar.waste").count()
        assert "100%" in page.locator("tr", has_text="Inbox watch").inner_text()

        page.get_by_role("searchbox").fill("DEPLOY")
        page.keyboard.press("Enter")
        page.wait_for_url("**/skills?*")
        row = page.locator("tbody tr")
        assert row.locator(f"[data-label='{said('Failed')}']").inner_text() == "4"
        follow(row.get_by_role("link"))
        assert "days=7" in page.url and page.inner_text("h1 .pill") == said("Fix")
        assert [step.locator(".deviated").count() for step in page.locator(".step").all()] == [0, 4, 0]

        follow(page.locator(".findings a"))
        assert page.locator(".bar").count() > 1
        for button, state in (("Dismiss", "dismissed"), ("Bring it back", "open")):
            follow(page.get_by_role("button", name=said(button)))
            assert cli.json("findings", "--skill", "deploy-site")["findings"][0]["state"] == state
        follow(page.locator(".quotes a").first)
        expect(page.locator(":target")).to_be_in_viewport()
        assert "unknown option --fast" in page.inner_text(":target")
        for button, outcome in (("Right", "verified"), ("Clear the mark", "failed")):
            follow(page.get_by_role("button", name=said(button)))
            assert page.inner_text("h1 .pill") == said(outcome)

        follow(page.locator("nav").get_by_role("link", name=said("All uses")))
        page.select_option("[name=outcome]", "failed")
        follow(page.get_by_role("button", name=said("Show")))
        assert page.get_by_role("status").inner_text() == said("{count} found", count=4)
        for label in ("Fault", "Cost"):
            assert page.locator(f"[data-label='{said(label)}']").first.is_visible()


def test_the_first_finding_is_reached_by_keyboard(lately, serving, browser):
    with serving() as url, browser.new_context() as context:
        page = context.new_page()
        page.goto(url)
        for key in ("Tab", "Enter", *["Tab"] * 7, "Enter"):
            page.keyboard.press(key)
        page.wait_for_url("**/findings/*")


def test_the_theme_follows_the_system_and_choices_are_remembered(serving, browser):
    with serving() as url, browser.new_context(color_scheme="dark") as context:
        page = context.new_page()
        red = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
        page.goto(url)
        assert page.evaluate(red) < 50
        for name in ("Light", "中文", "队列"):
            follow(page.get_by_role("link", name=name))
        assert (page.inner_text("h1"), page.evaluate(red) > 200) == ("队列", True)
        page.go_back()
        assert (page.get_attribute("html", "lang"), page.evaluate(red) > 200) == ("zh", True)


def test_every_page_fits_a_phone_loads_only_its_own_files_and_keeps_text_as_text(
    cli, home, lately, serving, browser
):
    markup = "<u id=planted>" + "x" * 70
    text = DEPLOY.replace("Run the tests", "Run <u id=planted> tests")
    home.add(user(f"Deploy {markup}"), view(text), sh("npm test", f"error: {markup}", 1), say(markup))
    cli("scan")
    use = cli.json("uses")["uses"][-1]["id"]
    findings = [f"findings/{one['id']}?" for one in cli.json("findings")["findings"]]
    lists = ("?", "findings?", "spend?", "skills?", "skill?name=deploy-site&", "uses?", "alerts?", "queue?")
    with serving() as url, browser.new_context(viewport={"width": 360, "height": 740}) as context:
        page, asked, complaints = context.new_page(), [], []
        url = page.goto(url).url
        page.on("request", lambda request: asked.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        for lang in ("en", "zh"):
            for path in (*lists, *findings, f"uses/{use}?"):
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
        follow(page.get_by_role("link", name="Queue"))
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
