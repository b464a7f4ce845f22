"""What holds for any messages at all."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from skillgauge.sources.hermes.records import Message, stored_calls
from skillgauge.sources.hermes.replay import SUMMARY, without_replays
from tests.sources.forms import exported, read, uses, write
from tests.support.hermes_home import DEPLOY, good, slash

FIELDS = "name content success error exit_code output status path skill_dir command goal tasks file_path text"
PIECES = [
    *slash("Go.")[0]["content"].split("\n\n"),
    *(DEPLOY, "\n\n", "\ud800", "\x00", "{", "[CONTEXT COMPACTION", "[PRIOR CONTEXT", "[System note: "),
    '[IMPORTANT: The "a" skill is auto-loaded.]\n',
    '[IMPORTANT: The user has invoked the "b" skill bundle, x]\n[Loaded as part of the "b" skill bundle.]\n',
    "You've reached the maximum number of tool-calling iterations",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=4).map("".join)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | texts
objects = st.dictionaries(
    st.sampled_from(FIELDS.split()), scalars | st.lists(scalars, max_size=2), max_size=4
)
values = scalars | objects | objects.map(json.dumps) | st.lists(objects, max_size=2)
ids = st.sampled_from(["a", "b", "", None, 1, []])
tools = st.sampled_from(
    ["skill_view", "skill_manage", "terminal", "delegate_task", "patch", "read_file", None]
)
calls = st.fixed_dictionaries(
    {"id": ids, "function": st.fixed_dictionaries({"name": tools, "arguments": values}) | scalars}
)
rows = st.fixed_dictionaries(
    {"role": st.sampled_from(["user", "assistant", "tool", "system", "summary", None]), "content": values},
    optional={
        "tool_calls": st.lists(calls, max_size=2) | scalars,
        "tool_call_id": ids,
        "active": st.integers(0, 1),
        "compacted": st.integers(0, 1),
    },
)


@settings(max_examples=120)
@given(st.lists(rows | st.sampled_from(good()), max_size=10), st.booleans())
def test_any_messages_are_read_and_never_cost_more_than_their_session(tmp_path, messages, loaded):
    file = write(tmp_path / "any.jsonl", exported("any", good()[:3] * loaded + messages))
    sessions, problems = read(file)
    assert ([session.id for session in sessions], problems) == (["any"], [])
    found = uses(file)
    assert sum(use.total_tokens or 0 for use in found) <= 7000
    assert [use.id for use in found] == [use.id for use in uses(file)]


def exchange(number, prompt):
    call = f"call_{number}"
    return [
        Message("user", prompt, "", [], None),
        Message("assistant", "", "", stored_calls([{"id": call, "function": {"name": "terminal"}}]), None),
        Message("tool", "output", call, [], None),
        Message("assistant", "Done.", "", [], None),
    ]


@given(st.lists(st.sampled_from(["Go on.", "Again."]), min_size=3, max_size=8), st.booleans(), st.data())
def test_replayed_rows_count_once_and_repeated_words_twice(prompts, in_place, data):
    messages = [message for number, prompt in enumerate(prompts) for message in exchange(number, prompt)]
    cut = data.draw(st.integers(8, len(messages)), label="messages before compression")
    head = data.draw(st.sampled_from([0, 3, 4]), label="kept in front of the summary")
    tail = data.draw(st.integers(4, cut - 4), label="first kept behind it")
    summary = Message("user", "[CONTEXT COMPACTION] Earlier work.", "", [], None)
    before, after = messages[:cut], [*messages[:head], summary, *messages[tail:]]
    parts = [[structs.replace(m, compacted=True) for m in before] + after] if in_place else [before, after]
    assert [
        structs.replace(m, compacted=False) for m in without_replays(parts) if m.role != SUMMARY
    ] == messages
