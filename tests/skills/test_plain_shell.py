import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillgauge.skills.dialect import is_windows
from skillgauge.skills.plain_shell import split_plain
from skillgauge.skills.shell import parse, parse_by_grammar

PROGRAM = st.sampled_from(
    ["git", "./run.sh", "python3", "sudo", "sh", "ssh", "A=1 make", "test", "find", "uv"]
)
BARE = st.sampled_from(
    ["-n", "--x=1", "-c", "-m", "run", "..", "2", "--", "a/b.py", "数据", "*.md", "a=b", "in"]
)
INSIDE = st.text("ab 1|&;>#(){}*\n中", max_size=5) | st.sampled_from(['\\"', "\\\\", " \\|", "a && b"])
PIECE = BARE | INSIDE.map("'{}'".format) | INSIDE.map('"{}"'.format)
COMMAND = st.builds(
    lambda program, words, end: " ".join([program, *words]) + end,
    PROGRAM,
    st.lists(st.lists(PIECE, min_size=1, max_size=2).map("".join), max_size=4),
    st.sampled_from(["", " ", " 2>&1", " 2>/dev/null"]),
)
JOINT = st.sampled_from([" && ", "&&", " || ", " | ", "|", "; ", "\n", " \n\n "])


@settings(max_examples=200)
@given(st.lists(st.tuples(COMMAND, JOINT).map("".join), max_size=2), COMMAND)
def test_plain_text_means_what_the_grammar_says(parts, last):
    source = "".join(parts) + last
    assert split_plain(source)
    assert is_windows(source) or parse(source) == parse_by_grammar(source)


@pytest.mark.parametrize(
    "source",
    [
        "echo $HOME",
        "a > b",
        "for a in b; do c; done",
        "export A",
        "cat <<E\nx\nE",
        "a &&",
        "a # b",
        "(a)",
        "a `b`",
    ],
)
def test_anything_else_is_left_to_the_grammar(source):
    assert split_plain(source) is None
