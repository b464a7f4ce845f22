import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jinja2 import nodes

from daemon.health import summaries, used_skills
from skillgauge.reports.templates import environment
from skillgauge.results import IMPORTED, Use
from skillgauge.selection import Selection
from skillgauge.sources.base import Revision
from skillgauge.trends.figures import Summary
from skillgauge.wording import chinese
from skillgauge_cli.web.dashboard.charts import Axis, ceiling
from skillgauge_cli.web.dashboard.site import TEMPLATES
from store import dashboard, registry
from store.database import Store
from store.uses import put_use
from tests.support.hermes_home import failing, say, user, view


def test_every_sentence_in_a_template_has_a_translation():
    pages = environment(TEMPLATES)
    sources = [pages.loader.get_source(pages, name)[0] for name in pages.list_templates(["html"])]
    calls = [call for source in sources for call in pages.parse(source).find_all(nodes.Call)]
    sentences = {call.args[0].value for call in calls if getattr(call.node, "name", "") == "tr"}
    assert "Overview" in sentences
    assert sorted(sentences - set(chinese())) == []


def test_with_no_history_each_page_says_so(visit):
    client = visit()
    assert "skillgauge scan" in client.get("/").text
    assert "No use matches" in client.get("/uses").text
    assert "No change stands out" in client.get("/alerts").text
    assert "Daemon: not running" in client.get("/queue").text


def test_a_bad_address_gets_a_page_that_says_why(visit, history):
    client = visit()
    for path, status, said in [
        ("/nothing", 404, "no such page"),
        ("/skill?name=nothing", 404, "No use of"),
        ("/skill?name=deploy-site&version=zz", 404, "No such version"),
        ("/uses/zz", 404, "no use has the id"),
        ("/uses?page=-1", 400, "must be a number"),
        ("/uses?page=" + "9" * 30, 400, "must be a number"),
        ("/findings/zz", 404, "no such finding"),
        ("/nothing?lang=zh", 404, "没有这个页面"),
        ("/uses?page=x&lang=zh", 400, "页码"),
        ("/uses?since=soon&lang=en", 400, "is no date"),
        ("/spend?since=2026-03-02&until=2026-03-01", 400, "after the last"),
        ("/?days=7&sort=x&lang=x&theme=x&by=x&agent=x&since=", 200, "No spend is on record"),
        ("/skill?name=deploy-site&days=7", 200, "No figures for this period"),
        ("/spend?since=1971-01-01&until=9000-01-01", 200, "USD a"),
    ]:
        response = client.get(path)
        assert (response.status_code, said in response.text) == (status, True), path


def test_a_damaged_database_names_the_next_step(visit, data_folder):
    data_folder.mkdir()
    (data_folder / "skillgauge.db").write_text("not a database " * 100)
    response = visit().get("/")
    assert (response.status_code, "skillgauge rebuild" in response.text) == (503, True)


def test_the_charts_add_up_to_the_table_of_skills(cli, home, history, data_folder):
    home.add(failing("curl: (6) Could not resolve host: web"))
    cli("scan")
    with Store(data_folder) as store:
        spans = [Selection(*span) for span in Axis.over(*dashboard.extent(store, "deploy-site")).spans]
        total = Summary(group for span in summaries(store, "deploy-site", spans) for group in span.groups)
        health = used_skills(store)["deploy-site"]
    assert (total.uses, total.failed, health.failed_environment) == (27, 7, 1)
    assert (total.score(), total.cpsr) == (health.overall_score, health.cpsr)


def test_an_imported_use_without_figures_shows_unknowns_not_zeros(visit, data_folder):
    use = Use(
        id="ab12",
        agent="hermes",
        session_id="s",
        started_at=1e9,
        skill_name="a/b ?",
        skill="a/b ?",
        origin=IMPORTED,
    )
    with Store(data_folder) as store:
        put_use(store, use)
    client = visit()
    for path in (
        "/skills",
        "/uses",
        re.search(r'href="(/\w+/skill\?[^"]+)', client.get("/skills").text)[1],
        "/uses/ab12",
    ):
        response = client.get(path)
        assert (response.status_code, "–" in response.text) == (200, True)
        assert not re.search(r"None(?! of)|\$0|>0\.0<", response.text)
    assert "No evidence is kept" in response.text
    assert 'method="post"' not in response.text and "unfinished" not in response.text


def test_a_skill_that_was_only_looked_at_has_pages(cli, home, visit):
    home.add(user("What does deploy-site do?"), view(), say("It publishes the site."))
    cli("scan")
    client = visit()
    use = re.search(r'href="(/\w+/uses/\w+)', client.get("/uses?outcome=skipped").text)[1]
    assert "looked at, but not carried out" in client.get(use).text
    assert "No figures for this period" in client.get("/skill?name=deploy-site").text


def test_pages_of_uses_leave_none_out(visit, data_folder):
    with Store(data_folder) as store, store.transaction():
        for n in range(101):
            put_use(
                store,
                Use(id=f"{n:03}", agent="a", session_id="s", started_at=n // 7, skill_name="s", skill="s"),
            )
    pages = [visit().get(f"/uses?page={n}").text for n in (1, 2, 3)]
    assert sorted(re.findall(r'href="/\w+/uses/(\d+)', "".join(pages))) == [f"{n:03}" for n in range(101)]
    assert ['rel="next"' in page for page in pages] == [True, True, False]


@given(st.floats(1e9, 2e9), st.floats(0, 1e9))
def test_an_axis_holds_its_first_and_last_use(first, length):
    spans = Axis.over(first, first + length).spans
    assert spans[0][0] <= first and first + length < spans[-1][1] and len(spans) <= 32


@pytest.mark.parametrize(("largest", "top"), [(0, 4), (7, 8), (0.35, 0.4), (130_000, 200_000)])
def test_a_scale_ends_on_a_round_figure(largest, top):
    assert ceiling(largest) == pytest.approx(top)


def test_the_queue_shows_a_parked_session_without_its_secret(visit, data_folder):
    secret = "sk-ant-" + "a1B2" * 10
    with Store(data_folder) as store:
        registry.note_revisions(store, "home", [Revision("stuck-one", "1", 0)], "hook", 1)
        for _ in range(registry.PARKED_AFTER):
            registry.fail(store, registry.claim(store, 1, 1)[0], f"can't parse {secret}", 1)
    page = visit().get("/queue").text
    assert "stuck-one" in page and "parse" in page and secret not in page
