import pytest

from tests.support.browser import chromium
from tests.support.hermes_home import DEPLOY, good, say, steps, user, view


@pytest.mark.slow
def test_a_report_of_all_skills_is_short_and_its_table_leads_to_each(cli, home, tmp_path):
    home.add(good())
    for name in ("other", "third"):
        home.add(user("Deploy."), view(DEPLOY.replace("deploy-site", name), name), steps(), say("Live."))
    cli("scan")
    cli("evaluate", "--all", "--no-judge", "-o", tmp_path / "all.html")
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 390, "height": 700})
        page.goto((tmp_path / "all.html").as_uri())
        assert page.evaluate("document.documentElement.scrollHeight") < 800
        page.get_by_role("link", name="third").click()
        assert page.locator("li:visible", has_text="Upload it").count() == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
