"""Rewound turns, and commands that are no skills."""

import pytest

from skillgauge.sources import conversations, open_home
from tests.support.claude_home import good, say, skill, slash, steps, tool, user, write


@pytest.fixture
def claude(user_home):
    return user_home / ".claude"


def after(earlier, records):
    parent = earlier[-1]["uuid"] if earlier else None
    for record in records:
        record["parentUuid"], parent = parent, record["uuid"]
    return records


def chat(earlier, prompt):
    return after(earlier, user(prompt) + say("Yes."))


def rewound(claude):
    [session] = conversations(open_home(claude), whole=True)
    return [turn.prompt for member in session.family() for turn in member.turns if turn.superseded]


def test_a_rewind_takes_back_the_turns_after_its_fork_and_their_subagents(claude):
    one = chat(None, "One")
    two = after(one, user("Two") + tool("Task", prompt="Look") + say("Yes."))
    file = write(claude, one, two, chat(two, "Three"), again := chat(one, "Two again"), chat(again, "Four"))
    write(claude, user("Look"), say("Seen."), session=file.stem, agent="a1")
    assert rewound(claude) == ["Two", "Three", "Look"]


def test_two_terminals_and_repeated_records_take_nothing_back(claude):
    one = chat(None, "One")
    left, right = chat(one, "Left"), chat(one, "Right")
    write(claude, one, left, right, chat(left, "Left again"), last := chat(right, "Right again"), last)
    assert rewound(claude) == []


@pytest.mark.parametrize(("prompt", "gone"), [("Deploy the docs.", ["Deploy the site."]), ("Go on", [])])
def test_a_prompt_without_a_parent_starts_over_only_if_it_rewords_the_first(claude, prompt, gone):
    write(claude, chat(None, "Deploy the site."), chat(None, prompt))
    assert rewound(claude) == gone


def test_a_rewind_supersedes_a_stored_use(cli, claude):
    one = chat(None, "One")
    session = write(claude, one, after(one, good())).stem
    cli("scan")
    write(claude, after(one, user("Deploy the docs.") + skill() + steps() + say("Live.")), session=session)
    cli("scan")
    assert {use["skipped"] for use in cli.json("uses")["uses"]} == {None, "superseded"}


def command(name, text):
    return slash(name) + user(text, isMeta=True) + steps() + say("Done.")


def listed(cli):
    cli("scan")
    return sorted(skill["name"] for skill in cli.json("skills")["skills"])


def test_a_built_in_is_no_skill_and_a_command_of_the_same_name_is(cli, claude):
    write(claude, command("init", "Please analyze this codebase."))
    write(claude, user("Go."), tool("Skill", "Launching skill: init", skill="init"), user("Do.", isMeta=True))
    assert listed(cli) == []
    (claude / "commands").mkdir()
    (claude / "commands" / "insights.md").write_text("Run `npm test`.")
    write(claude, command("insights", "Run `npm test`."), command("review", "Run `npm test` twice."))
    assert listed(cli) == ["insights", "review"]


def test_a_built_in_that_was_stored_as_a_skill_goes(cli, claude):
    (own := claude / "commands" / "init.md").parent.mkdir(parents=True)
    own.write_text("With this file, it is stored as earlier releases stored the built-in.")
    session = write(claude, command("init", "Please analyze this codebase.")).stem
    assert listed(cli) == ["init"]
    own.unlink()
    write(claude, user("Thanks."), say("Welcome."), session=session)
    assert listed(cli) == []
