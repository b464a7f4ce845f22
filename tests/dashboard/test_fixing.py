import re

import pytest

from tests.support.browser import chromium, follow
from tests.support.hermes_home import DEPLOY, say, sh, user, view

OWN = {"origin": "http://127.0.0.1:8765"}


@pytest.fixture
def stale(cli, home):
    """A command that the agent keeps having to mend. Returns the skill's file, and the finding's path."""
    folder = home.install()
    for _ in range(3):
        home.add(
            *(user("Deploy the site."), view(folder=str(folder)), sh("npm test")),
            sh("sitegen build --out dist", "sitegen: error: unrecognized option --out", 2),
            *(sh("sitegen build --output dist"), sh("rsync -az dist web:/srv/site"), say("It is live.")),
        )
    cli("scan")
    return folder / "SKILL.md", f"findings/{cli.json('findings')['findings'][0]['id']}"


def button(response, verb):
    return re.search(rf'formaction="([^"]+/{verb}/\w+)', response.text)[1]


@pytest.mark.slow
def test_fix_and_undo_in_chromium(stale, serving):
    file, path = stale
    with serving() as url, chromium() as browser:
        page = browser.new_page(java_script_enabled=False)
        page.goto(page.goto(url).url + path)
        assert "--output <folder>" in page.inner_text(".added")
        follow(page.get_by_role("button", name="Fix"))
        assert "fixed" in page.inner_text("h1")
        assert file.read_text() == DEPLOY.replace("--out ", "--output ")
        follow(page.get_by_role("button", name="Undo"))
        assert page.get_by_role("button", name="Fix").is_visible() and file.read_text() == DEPLOY


def test_only_the_change_that_was_shown_is_made_and_only_once(cli, stale, visit):
    (file, path), client = stale, visit()
    old = button(client.get(f"/{path}"), "fix")
    file.write_text(edited := DEPLOY + "- Be quick.\n")
    cli("scan")
    refused = client.post(old, headers=OWN)
    assert (refused.status_code, "changed meanwhile" in refused.text, file.read_text()) == (409, True, edited)

    new = button(client.get(f"/{path}"), "fix")
    undo = button(client.post(new, headers=OWN), "undo")
    assert client.post(new, headers=OWN).status_code == 409
    file.write_text(later := file.read_text() + "- Be kind.\n")
    assert client.post(undo, headers=OWN).status_code == 409 and file.read_text() == later
    page = client.get(f"/{path}").text
    assert "would lose that edit" in page and "/undo/" not in page
