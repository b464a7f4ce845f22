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
