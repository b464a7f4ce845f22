import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from skillgauge import Row
from skillgauge.reports.blocks import Alignment, Bullets, Diff, Heading, Table, Text
from skillgauge.reports.diagram import mermaid
from skillgauge.reports.markdown import to_markdown
from skillgauge.reports.page import to_html
from skillgauge.wording import note
from tests.conftest import ROOT
from tests.support.browser import chromium

MERMAID = ROOT / ".cache/node_modules/mermaid/dist/mermaid.min.js"
AWKWARD = ['说 "你好" [a] (b) {c} | end', '"]; x --> y; %% `z` #35;', "<img src=x onerror=alert(1)> & **b**"]
ROWS = [
    Row(1, AWKWARD[0], "✅", note("done"), AWKWARD[1], 3, 1),
    Row(2, AWKWARD[2], "⭕", note("never reached")),
    Row(None, "rm -rf ~/旧", "❌", note("no step asks for this"), "rm -rf ~/旧", None, 0),
]


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.mark.skipif(
    not MERMAID.exists(), reason="Mermaid is not installed: npm install --prefix .cache mermaid"
)
def test_real_mermaid_draws_every_label_as_it_was_written(browser):
    page = browser.new_page()
    page.add_script_tag(path=MERMAID)
    page.evaluate(
        "async s => { document.body.innerHTML = (await mermaid.render('d', s)).svg }", mermaid(ROWS, "zh")
    )
    labels = {
        "".join(label.split()) for label in page.locator(".node").all_text_contents()
    }  # It wraps lines.
    written = (f"✅ 1. {AWKWARD[0]}", AWKWARD[1], f"⭕ 2. {AWKWARD[2]}", "❌ rm -rf ~/旧")
    assert labels == {"".join(label.split()) for label in written}
    assert page.locator("img").count() == 0


def test_a_page_shows_text_as_text_and_loads_nothing(browser):
    evil = AWKWARD[2]
    page, requests = browser.new_page(), []
    page.on("request", requests.append)
    page.set_content(
        to_html(
            [
                Heading(evil, 1),
                Text(evil),
                Bullets([evil]),
                Table([evil], [[evil]]),
                Diff(evil),
                Alignment(ROWS),
            ],
            "en",
        )
    )
    assert page.locator("main").inner_text().count(evil) >= 6
    assert (page.locator("img, script").count(), requests) == (0, [])


@given(st.text(alphabet="ab1 _*`[]()<>!|#&\\\n-+.~中", min_size=1, max_size=30).filter(str.strip))
def test_markdown_keeps_text_as_text(text):
    tokens = (
        MarkdownIt()
        .enable(["table", "strikethrough"])
        .parse(to_markdown([Text(text), Table(["h"], [[text]])], "en"))
    )
    shown = [
        [(child.type, child.content) for child in token.children]
        for token in tokens
        if token.type == "inline"
    ]
    assert shown[0] == shown[2] == [("text", " ".join(text.split()))]
