import pytest

import skillgauge
from skillgauge.sources import conversations, open_home
from store.database import Store
from tests.support.claude_home import BODY, FOLDER, say, skill, steps, tool, user, write

REPLY = 135  # Tokens.


@pytest.fixture
def claude(user_home):
    return user_home / ".claude"


def relayed(sending, work, **data):
    """The delegating call and its result, with the subagent's work in between."""
    call = sending[0]["message"]["content"][0]["id"]
    progress = [
        {"type": "progress", "parentToolUseID": call, "data": {"agentId": "a1", "message": record, **data}}
        for record in work
    ]
    other = {"type": "progress", "parentToolUseID": call, "data": {"type": "mcp_progress", "message": "50%"}}
    return [sending[0], other, *progress, sending[1]]


def read(home):
    [session] = conversations(open_home(home), whole=True)
    return session


def billed(session):
    return sum(tokens.total for member in session.family() for tokens in member.parts.values() if tokens)


def test_a_subagent_that_has_no_file_is_read_from_progress_records(claude):
    work = relayed(tool("Task", "It is live.", prompt="Deploy."), user("Deploy.") + steps())
    file = write(claude, user("Go."), skill(), work, say("Live."))
    session = read(claude)
    [child] = [child for call in session.turns[0].calls() for child in call.children]
    [turn] = child.turns
    assert [call.status for call in turn.calls()] == ["ok"] * 3
    assert (turn.ending, turn.answer, child.path) == ("finished", "It is live.", str(file))
    assert billed(session) == 6 * REPLY
    assert [(m.use.steps_done, m.use.total_tokens) for m in skillgauge.score(claude)] == [(3, 6 * REPLY)]


def test_a_subagent_that_also_has_a_file_counts_once(claude):
    work = user("Deploy.") + steps()
    file = write(claude, user("Go."), skill(), relayed(tool("Task", prompt="Deploy."), work), say("Live."))
    own = write(claude, work, say("Done."), session=file.stem, agent="a1")
    session = read(claude)
    assert ([child.path for child in session.children], billed(session)) == ([str(own)], 7 * REPLY)


def test_a_forked_skill_has_its_text_in_the_prompt(claude):
    fork = tool("Skill", 'Skill "deploy-site" completed (forked execution).', skill="deploy-site")
    prompt = f"Base directory for this skill: {FOLDER}\n\n{BODY}"
    write(claude, user("Go."), relayed(fork, steps(), prompt=prompt), say("Live."))
    assert [(m.use.skill_name, m.use.steps_done) for m in skillgauge.score(claude)] == [("deploy-site", 3)]


@pytest.mark.parametrize(
    ("said", "words"),
    [
        ("The user wants to clarify these questions.\n  Questions asked:\n- Which?", []),
        ("use staging\n\nNote: The user's next message may contain a correction.", ["use staging"]),
    ],
)
def test_claude_codes_own_words_are_not_the_persons(claude, said, words):
    refusal = f"The user doesn't want to proceed. To tell you how to proceed, the user said:\n{said}"
    write(claude, user("Go."), tool("AskUserQuestion", refusal, True))
    assert read(claude).turns[0].replies[0].interjections == words


def test_a_result_with_no_marks_is_scored_again_though_it_was_interrupted_and_has_shrunk(
    cli, claude, data_folder
):
    work = relayed(tool("Task", "Live.", prompt="Deploy."), user("Deploy.") + steps())
    write(claude, user("Go."), skill(), work, user("[Request interrupted by user]"))
    cli("scan")
    with Store(data_folder) as store, store.transaction():  # As left by a release that read no progress.
        store.run("DELETE FROM meta WHERE key LIKE 'reading:%' OR key IN ('rubric', 'rules')")
        store.run("DELETE FROM forms WHERE session_id != conversation")
        store.run("UPDATE forms SET weight = 2")
        store.run("UPDATE uses SET tool_calls = 9, total_tokens = 270")
    cli("scan")
    assert [use["total_tokens"] for use in cli.json("uses")["uses"]] == [5 * REPLY]
