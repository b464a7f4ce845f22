import json
import re
import subprocess

import httpx
import pytest

from skillgauge.lab.benchmark.running import run_benchmark
from skillgauge.lab.grading import Grader
from skillgauge.lab.runner import Runner
from skillgauge.lab.trial import Bundle, Run
from skillgauge.settings import Settings
from skillgauge.wording import chinese, note
from tests.conftest import ROOT
from tests.lab.conftest import case_of
from tests.support.browser import chromium

MARKUP = "</textarea><script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
OUTPUTS = {
    "totals.csv": b"region,total\nNorth,12\n",
    "page.html": f"{MARKUP}\npassword=hunter22".encode(),
    "chart.svg": b'<svg xmlns="http://www.w3.org/2000/svg" width="90" height="30">'
    b'<script>top.ran = 1</script><rect width="90" height="30" fill="teal"/></svg>',
    "book.xlsx": b"PK\0\1",
}


@pytest.fixture
def workspace(tmp_path):
    def execute(trial, settings, stop):
        if trial.skills:
            answer = f"**Totals** are ready. ![x](/x) [y](javascript:ran=1) {MARKUP}"
            return Run("ok", answer=answer, outputs=OUTPUTS, seconds=12, total_tokens=4200)
        if "Sum" in trial.prompt:
            return Run("ok", answer="About 12.", seconds=8, total_tokens=3100)
        return Run("timeout", note("stopped after {seconds:.0f} s", seconds=600))

    evals = [
        case_of(1, "Sum the sales by region.", "file: *.csv", "contains: 12", "Is polite"),
        case_of(2, MARKUP, f"contains: {MARKUP}"),
    ]
    ways = {"with_skill": Bundle("sales", {}), "without_skill": None}
    for _ in range(2):
        run_benchmark(
            Runner(Settings(), tmp_path / "j", executor=execute),
            Grader(),
            "sales",
            evals,
            ways,
            1,
            tmp_path / "w",
        )
    earlier = {"reviews": [{"run_id": "eval-1-with_skill-run-1", "feedback": "Too terse."}]}
    (tmp_path / "w" / "iteration-1" / "feedback.json").write_text(json.dumps(earlier))
    return tmp_path / "w"


@pytest.fixture
def serve(cli, workspace):
    started = []

    def start(*options, folder=workspace):
        """Stops the one before."""
        for process in started:
            process.terminate()
            process.wait()
        started.append(cli.start("benchmark", "--view", folder, *options, stdout=subprocess.PIPE, text=True))
        return re.search(r"http://\S+", started[-1].stdout.readline())[0]

    yield start
    for process in started:
        process.terminate()
        process.communicate()


@pytest.mark.slow
def test_review_in_chromium_served_and_as_a_file(serve, workspace, cli, tmp_path):
    with chromium() as browser:
        page, asked, url = browser.new_page(viewport={"width": 1280, "height": 1000}), [], serve()
        url = page.goto(url).url
        page.on("request", lambda request: asked.append(request.url))
        left, right = (page.locator("article").nth(at) for at in (0, 1))
        assert left.bounding_box()["y"] == right.bounding_box()["y"]
        assert left.locator("strong").first.inner_text() == "Totals"
        assert left.get_by_role("cell", name="North").is_visible()
        assert left.locator("img").first.evaluate("image => image.naturalWidth") == 90
        assert MARKUP in left.locator("pre").first.inner_text() and "hunter22" not in page.content()
        page.screenshot(path=tmp_path / "outputs.png")
        left.get_by_text("Previous round").click()
        assert left.get_by_text("Too terse.").is_visible()
        left.locator("textarea").fill(f"好 {MARKUP}")
        page.get_by_text("Saved to feedback.json").wait_for()
        page.reload()
        assert left.locator("textarea").input_value() == f"好 {MARKUP}"
        page.get_by_label("Next case").click()
        assert page.get_by_text("Not measured: stopped after 600 s").first.is_visible()
        page.get_by_text("Submit feedback").click()
        page.get_by_text("Saved to feedback.json").wait_for()
        saved = json.loads((workspace / "iteration-2" / "feedback.json").read_bytes())
        assert saved["status"] == "complete"
        assert [review["feedback"] for review in saved["reviews"]] == [f"好 {MARKUP}", "", "", ""]
        page.get_by_role("tab", name="Benchmark").click()
        assert "+50 points" in page.locator("#benchmark").inner_text() and not left.is_visible()
        page.screenshot(path=tmp_path / "benchmark.png")
        assert page.evaluate("window.ran") is None and page.locator("script").count() == 1
        assert set(asked) == {url, f"{url}feedback"}

        cli("benchmark", "--view", workspace, "--html", tmp_path / "review.html", "--lang", "zh")
        page.goto((tmp_path / "review.html").as_uri())
        right.locator("textarea").fill("Vague.")
        with page.expect_download() as download:
            page.get_by_text("下载反馈").click()
        assert json.loads(download.value.path().read_bytes())["reviews"][1]["feedback"] == "Vague."


@pytest.mark.slow
def test_saved_feedback_is_never_masked_or_overwritten_from_an_old_tab(serve, workspace, cli, tmp_path):
    file, mine = workspace / "iteration-2" / "feedback.json", "It's wrong:\r\npassword=hunter22 is shown."
    review = {"run_id": "eval-1-with_skill-run-1", "feedback": mine, "stars": 2}
    file.write_text(json.dumps({"reviews": [review], "by": "me"}))
    cli("benchmark", "--view", workspace, "--html", tmp_path / "review.html")
    static = (tmp_path / "review.html").read_text("utf-8")
    assert "hunter22" not in static and "<textarea" not in static and 'id="submit" disabled' in static
    with chromium() as browser:
        context, link = browser.new_context(), serve()
        old, new = context.new_page(), context.new_page()
        for page in (old, new):
            page.goto(link)
        for more in (" One.", " Two."):
            box = new.locator("textarea").first
            box.fill(box.input_value() + more)
            new.get_by_text("Saved to feedback.json").wait_for()
        saved = json.loads(before := file.read_bytes())
        assert saved["reviews"][0]["feedback"] == mine.replace("\r", "") + " One. Two."
        assert (saved["by"], saved["reviews"][0]["stars"]) == ("me", 2)
        old.locator("textarea").first.fill("Stale.")
        old.get_by_text("was changed elsewhere").wait_for()
        assert file.read_bytes() == before

        other = workspace / "iteration-1"
        before = (other / "feedback.json").read_bytes()
        old.close()
        context.new_page().goto(serve("--port", httpx.URL(link).port, folder=other))
        new.locator("textarea").nth(1).fill("Meant for another round.")
        new.get_by_text("Not saved:").wait_for()
        assert (other / "feedback.json").read_bytes() == before


@pytest.mark.slow
def test_a_failed_save_stands_out_and_is_tried_again_and_a_reload_keeps_the_case(serve, workspace):
    with chromium() as browser:
        page = browser.new_context(color_scheme="dark").new_page()
        page.goto(serve())
        assert page.locator("img").first.evaluate("one => getComputedStyle(one).backgroundImage") != "none"
        page.get_by_label("Next case").click()
        page.reload()
        assert page.get_by_label("Case", exact=True).input_value().startswith("2/2")
        page.context.set_offline(True)
        page.locator("textarea:visible").first.fill("Kept.")
        page.locator("#state.failed").wait_for()
        page.context.set_offline(False)
        page.locator("#state:not(.failed)", has_text="Saved").wait_for()
        assert "Kept." in (workspace / "iteration-2" / "feedback.json").read_text()


def test_nulls_in_the_feedback_of_another_tool_are_empty(cli, workspace, tmp_path):
    reviews = [None, {"run_id": "eval-1-with_skill-run-1", "feedback": None, "timestamp": None}]
    reviews.append({"run_id": "eval-1-without_skill-run-1", "feedback": "Too vague."})
    (workspace / "iteration-1" / "feedback.json").write_text(json.dumps({"reviews": reviews, "status": None}))
    cli("benchmark", "--view", workspace, "--html", tmp_path / "review.html")
    assert "Too vague." in (tmp_path / "review.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            '{"reviews": [\n{"run_id": "a",\n"feedback": ["Vague."]}]}',
            r"line 3: reviews\[0\].feedback: must be text",
        ),
        ('{\n"reviews": "Vague."}', "line 2: reviews: must be a list"),
        ('{"reviews": [\n{"run_id": "a"},\n]}', "not valid JSON: .* line 3"),
    ],
    ids=["value", "list", "syntax"],
)
def test_a_fault_in_saved_feedback_is_named_with_its_line(cli, workspace, tmp_path, text, said):
    (workspace / "iteration-2" / "feedback.json").write_text(text)
    done = cli("benchmark", "--view", workspace, "--html", tmp_path / "review.html", exits=(2,))
    assert re.search(f"feedback.json: {said}", done.stderr)


def test_the_guard_and_bad_feedback(serve, workspace, monkeypatch):
    url, _, token = serve().partition("/?token=")
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        assert client.get("/").status_code == 401
        assert client.post("/feedback", json={}, headers={"Origin": url}).status_code == 401
        assert client.get("/", params={"token": token}, follow_redirects=True).status_code == 200
        assert (
            client.post("/feedback", json={}, headers={"Origin": "http://other.example"}).status_code == 403
        )
        for body in ("{", '{"reviews": [{"run_id": "none"}]}'):
            assert client.post("/feedback", content=body, headers={"Origin": url}).status_code == 400
        assert not (workspace / "iteration-2" / "feedback.json").exists()
        monkeypatch.setenv("SKILLGAUGE_TOKEN", "t" * 16)
        url = serve()
        assert client.get(url).status_code == 401
        assert client.get(url, params={"token": "t" * 16}, follow_redirects=True).status_code == 200


@pytest.mark.parametrize("inner", ["", "runs"])
def test_a_round_of_skill_creators_without_run_folders(cli, tmp_path, inner):
    outputs = tmp_path / "round" / inner / "eval-first" / "with_skill" / "outputs"
    outputs.mkdir(parents=True)
    (outputs / "note.txt").write_text("Made elsewhere.")
    cli("benchmark", "--view", tmp_path / "round", "--html", tmp_path / "review.html")
    page = (tmp_path / "review.html").read_text(encoding="utf-8")
    assert "Made elsewhere." in page and 'name="eval-first-with_skill"' in page


def test_the_page_has_its_chinese():
    template = (ROOT / "skillgauge_cli" / "web" / "viewer" / "viewer.html").read_text(encoding="utf-8")
    sentences = {found[1] for found in re.findall(r"""\btr\((["'])(.+?)\1""", template)}
    assert sentences and sentences <= set(chinese())
