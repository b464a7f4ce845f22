"""Every surface shows the same figures of a skill."""

import re
import time
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from daemon.health import used_skills
from daemon.history import points_of
from skillgauge.results import Use
from skillgauge.trends.figures import figures
from store import outbox, skills
from store.database import Store, scratch_store
from store.uses import put_use

SHARED = (
    "uses",
    "verified",
    "unverified",
    "failed",
    "overall_score",
    "cpsr",
    "mean_tokens",
    "deviation_rate",
)
TEXT = "---\nname: ship\ndescription: Ships.\n---\nShip it.\n"


def use(number, **fields):
    usual = {"agent": "hermes", "session_id": f"s{number}", "conversation": f"s{number}", "skill": "ship"}
    usual |= {"skill_digest": "d" * 16, "started_at": time.time() - 5000 + 100 * number}
    return Use(id=f"{number:012x}", skill_name="ship", **usual | fields)


def store_uses(store, uses):
    with store.transaction():
        skills.add_skill(store, "ship", "ship")
        skills.add_version(store, "ship", "d" * 16, TEXT)
        for one in uses:
            put_use(store, one)
            if not one.skipped:
                outbox.queue(store, one.id, problem=False)


def words(page):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", page.text.partition("<main")[2])).split())


@pytest.fixture
def mixed(cli, home, data_folder):
    """Eight scored uses, one of each kind, whose mean score and mean tokens end in a half."""
    spent = {"cost_usd": 0.25, "total_tokens": 1000}
    kinds = [
        {"outcome": "verified", "overall_score": 5, "deviated": False, "total_tokens": 1004},
        {"outcome": "unverified", "overall_score": 4.5, "deviated": True, "cost_usd": None},
        {"outcome": "failed", "blame": "skill", "overall_score": 3, "deviated": False},
        {"outcome": "failed", "blame": "environment", "overall_score": 1},
        {"outcome": "verified", "marked": "right", "measured_outcome": "failed", "overall_score": 4},
        {"outcome": "idle"},
        {"outcome": "unknown"},
        {"outcome": "interrupted"},
        {"outcome": "unverified", "skipped": "read_only"},
    ]
    cli("scan")  # The first one would grade them again.
    with Store(data_folder) as store:
        store_uses(store, [use(number, **spent | kind) for number, kind in enumerate(kinds)])
        store.set("last_digest", time.time() - 8 * 86_400)
    (data_folder / "config.toml").write_text('[notify]\ndigest = "weekly"\n')


def test_the_commands_agree(cli, mixed):
    [row] = [one for one in cli.json("skills")["skills"] if one["key"] == "ship"]
    assert [row[name] for name in SHARED] == [8, 2, 1, 2, 4.13, 0.875, 1001, 0.333]
    assert (row["idle"], row["skipped"], row["failed_environment"], row["cost_usd"]) == (1, 1, 1, 1.75)
    report, [version] = cli.json("evaluate", "ship"), cli.json("history", "ship")["versions"]
    for shown in (report["figures"], *report["history"], *report["by_agent"], version):
        assert [shown[name] for name in SHARED] == [row[name] for name in SHARED]
        assert shown["success_rate"] == 0.6
    assert {one["cpsr"] for one in cli.json("uses")["uses"]} == {0.875}


def test_the_dashboard_agrees(mixed, visit):
    client = visit()
    assert " 8 2 4.1 $0.875 33% " in words(client.get("/skills"))
    page = words(client.get("/skill?name=ship"))
    assert "Scored uses 8 3 succeeded, 2 failed, 3 neither Success rate 60%" in page
    assert "Score 4.1 from 1 to 5 Cost of a success $0.875 $1.75 for the 7 of 8 uses" in page
    assert "Uses 8 Success (95% interval) 60% (23–88%) Score 4.1 Cost of a success $0.875" in page


def test_chat_and_the_digest_agree(cli, mixed):
    said = cli("tick").stdout
    assert "8 use(s) of 1 skill(s), 2 failed, known cost $1.75; ship failed 2 of 8" in said
    assert "your history: 8 use(s) of 1 skill(s), 2 failed" in said
    assert "ship 4.1 ×8" in said


def test_a_use_whose_text_was_not_seen_is_in_no_version(cli, home, data_folder):
    with Store(data_folder) as store:
        store_uses(store, [use(0, outcome="verified"), use(1, outcome="failed", skill_digest=None)])
    report = cli.json("evaluate", "ship")
    alone = cli.json("evaluate", "ship@#1")["figures"]
    versions = [*report["history"], *cli.json("history", "ship")["versions"], alone]
    assert [(one["uses"], one["failed"]) for one in versions] == [(1, 0)] * 3
    assert report["figures"]["uses"] == 2


KINDS = st.fixed_dictionaries(
    {
        "outcome": st.sampled_from([None, "verified", "unverified", "failed", "idle", "unknown"]),
        "blame": st.sampled_from([None, "skill", "environment"]),
        "overall_score": st.none() | st.integers(100, 500).map(lambda points: points / 100),
        "cost_usd": st.none() | st.integers(0, 10**7).map(lambda millionths: millionths / 1e6),
        "total_tokens": st.none() | st.integers(0, 10**7),
        "deviated": st.none() | st.booleans(),
    }
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(KINDS, min_size=1, max_size=12))
def test_the_store_sums_as_the_library_does(kinds):
    with scratch_store() as store:
        store_uses(store, [use(number, **kind) for number, kind in enumerate(kinds)])
        summed, counted = used_skills(store)["ship"], figures(points_of(store, "ship"))
    assert [getattr(summed, name) for name in SHARED] == [getattr(counted, name) for name in SHARED]
