"""What spares work in reading skills and histories changes no result."""

import re
import subprocess
import sys

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from skillgauge.skills import vocabulary
from skillgauge.skills.outline import Outline

QUICK = settings(max_examples=300, derandomize=True, deadline=None, database=None)
WHOLE_PARSER = MarkdownIt("commonmark").enable("table")
OPENINGS = ["", "", "  ", "\t", "> ", ">", "- ", "1. ", "# "]
LINES = ["", "words", "a > b", "---", "===", "-", "<div>", "[a]: b", "a | b", "-|-", "```"]
WORDINGS = [value for value in vars(vocabulary).values() if isinstance(value, vocabulary.Wording)]
WORDS = sorted({word for wording in WORDINGS for word in re.findall(r"\w+", wording.pattern)})


@QUICK
@given(st.lists(st.tuples(*map(st.sampled_from, (OPENINGS, OPENINGS, LINES))), max_size=4))
def test_an_outline_has_the_text_that_every_rule_of_markdown_finds(lines):
    text = "words\n" + "\n".join(map("".join, lines))
    found = [(token.map[0], token.content) for token in WHOLE_PARSER.parse(text) if token.type == "inline"]
    assert [(block.start, block.text) for block in Outline(text).prose] == found


@QUICK
@given(st.lists(st.sampled_from(WORDS), max_size=4), st.sampled_from([str.lower, str.title, str.swapcase]))
def test_the_vocabulary_ignores_case(words, spell):
    text = spell(" ".join(words))
    for wording in WORDINGS:
        assert bool(wording.search(text)) == bool(re.search(wording.pattern, text, re.IGNORECASE))


def test_listing_homes_imports_no_parser():
    program = "import sys, skillgauge.sources; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    parsers = {"tree_sitter", "markdown_it", "yaml", "skillgauge.shell", "skillgauge.skills.vocabulary"}
    assert not parsers.intersection(imported.stdout.split())
