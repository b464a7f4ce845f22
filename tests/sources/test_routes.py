"""The ways in which a skill gets into a conversation."""

import pytest

from skillgauge import score
from tests.sources.forms import read, uses
from tests.support.hermes_home import DEPLOY, good, say, slash, steps, tool, user, view

ASK = "Deploy the site.\n\nUse the blue theme."
FOLDER = "/home/u/.hermes/skills/deploy-site"
NOTES = (
    f"\n\n[Skill directory: {FOLDER}]\nResolve any relative paths in this skill against that directory."
    "\n\n[Skill config (from ~/.hermes/config.yaml):\n  host = web\n]"
    f"\n\n[This skill has supporting files:]\n- scripts/up.sh  ->  {FOLDER}/scripts/up.sh"
    '\n\nLoad any of these with skill_view(name="deploy-site", file_path="<path>").'
)
OTHER = "---\nname: notify\n---\n# Notify\n\n1. Send it: `notify-send done`"
CRON = "[IMPORTANT: You are running as a scheduled cron job. Say [SILENT] if there is no news.]\n\n"


def invoked(name, text):
    return (
        f'[IMPORTANT: The user has invoked the "{name}" skill, indicating they want you to follow its '
        f"instructions. The full skill content is loaded below.]\n\n{text.strip()}\n\n"
    )


def bundle(skills, *, stacked=False, missing=""):
    head = f'[IMPORTANT: The user has invoked the "ship" {"stacked " * stacked}skill bundle, loading them.]'
    head += f"\n\nSkills loaded: {', '.join(skills)}\n{missing}\nUser instruction: {ASK}"
    for name, text in skills.items():
        part = f'stacked skill invocation "{name}"' if stacked else '"ship" skill bundle'
        head += f"\n\n[Loaded as part of the {part}.]\n\n{text.strip()}{NOTES}"
    return user(head)


def auto(text, notes=NOTES):
    marker = '[IMPORTANT: The "deploy-site" skill is auto-loaded. Follow its instructions for this session.]'
    return user(f"{marker}\n\n{text.strip()}{notes}\n\n{ASK}")


ROUTES = {
    "tool": ("tool", lambda text: [*user(ASK), *view(text)]),
    "slash": ("slash", lambda text: slash(ASK, text)),
    "older slash": ("slash", lambda text: slash(ASK, text, tag="SYSTEM")),
    "group chat": ("slash", lambda text: user("[Ann] " + slash(ASK, text)[0]["content"])),
    "bundle": ("bundle", lambda text: bundle({"deploy-site": text})),
    "stacked": ("bundle", lambda text: bundle({"deploy-site": text}, stacked=True)),
    "cron": ("cron", lambda text: user(invoked("deploy-site", text) + CRON + ASK)),
    "auto": ("auto", auto),
    "auto, few notes": ("auto", lambda text: auto(text, f"\n\n[Skill directory: {FOLDER}]")),
}


@pytest.mark.parametrize("name", ROUTES)
def test_every_route_gives_the_request_and_one_digest_for_an_unedited_skill(home, name):
    route, load = ROUTES[name]
    home.add(good())
    home.add(load(DEPLOY), steps(), say("Live."), source="cron" if route == "cron" else "cli")
    home.add(good(DEPLOY + "- Be quick.\n"))
    plain, loaded, edited = uses(home.path)
    assert (loaded.skill_name, loaded.loaded_by, loaded.steps_done) == ("deploy-site", route, 3)
    assert plain.skill_digest == loaded.skill_digest != edited.skill_digest
    assert read(home.path)[0][1].turns[0].prompt == ASK


@pytest.mark.parametrize("name", ROUTES)
def test_expanded_variables_do_not_make_a_new_version(home, name):
    for route, session in [("tool", "20260101_000000_aaaaaa"), (name, "20260102_000000_bbbbbb")]:
        text = f"{DEPLOY}- Log to /tmp/{session}.log with {FOLDER}/scripts/log.sh\n"
        home.add(ROUTES[route][1](text), steps(), say("Live."), session=session)
    first, second = uses(home.path)
    assert first.skill_digest == second.skill_digest


@pytest.mark.parametrize(
    "opening",
    [
        bundle({"deploy-site": DEPLOY, "notify": OTHER}),
        bundle({"deploy-site": DEPLOY, "notify": OTHER}, stacked=True),
        user(invoked("deploy-site", DEPLOY) + invoked("notify", OTHER) + CRON + ASK),
        [*user(ASK), *view(), *view(OTHER, "notify")],
    ],
)
def test_two_skills_in_a_turn_share_its_tokens(home, opening):
    home.add(opening, steps(), tool("terminal", {"exit_code": 0}, command="notify-send done"), say("Live."))
    found = score(home.path)
    assert {m.use.skill_name: m.text.strip() for m in found} == {
        "deploy-site": DEPLOY.strip(),
        "notify": OTHER,
    }
    ((billed,),) = home.sql("SELECT input_tokens + output_tokens FROM sessions")
    assert billed * 0.99 < sum(m.use.total_tokens for m in found) <= billed


def test_a_missing_skill_is_recorded_as_not_found(home):
    home.add(
        user(ASK), tool("skill_view", {"success": False, "error": "Not found."}, name="lost"), say("No.")
    )
    home.add(
        bundle({"deploy-site": DEPLOY}, missing="Skills missing (skipped): gone\n"), steps(), say("Live.")
    )
    skips = {use.skill_name: use.skipped for use in uses(home.path)}
    assert skips == {"lost": "not_found", "gone": "not_found", "deploy-site": None}


def test_a_quoted_marker_and_a_linked_file_load_nothing(home):
    home.add(user("What does this mean?\n" + invoked("deploy-site", DEPLOY)), say("It is a marker."))
    linked = tool("skill_view", {"success": True, "content": "x"}, name="deploy-site", file_path="a.md")
    home.add(user("Show the notes."), linked, say("Here."))
    assert uses(home.path) == []


@pytest.mark.parametrize(
    ("result", "status"),
    [
        ('{"exit_code": 0, "error": null}\n[Tool loop warning: again]', "ok"),
        ('{"exit_code": 1, "error": null}\n[Subdirectory context discovered: a]', "error"),
        ('{"exit_code": 130}', "interrupted"),
        ('{"exit_code": -1, "status": "blocked"}', "denied"),
        ('<untrusted_tool_result source="web">\n{"error": "gone"}\n</untrusted_tool_result>', "error"),
        ("Error executing tool 'terminal': no", "error"),
        ("[Tool execution cancelled]", "interrupted"),
    ],
)
def test_results_that_are_not_pure_json(home, result, status):
    home.add(user(ASK), tool("terminal", result, command="make"))
    assert [call.status for call in read(home.path)[0][0].turns[0].calls()] == [status]
