"""Part of a conversation goes away after it was scored."""

import shutil
import uuid

import pytest
from msgspec import structs

from daemon.once import catch_up
from skillgauge.settings import Price, Settings
from skillgauge.sources import open_home
from store.database import Store
from store.uses import evidence_of
from tests.sources.forms import gateway, snapshot
from tests.support import claude_home as cc
from tests.support.hermes_home import failing, good, say, sh, slash, steps, tool, user, view
from tests.support.stored import find_uses

TASK = "Build and upload the site."
DEAR = {"claude-sonnet-4-5": Price(900, 900), "test-model": Price(900, 900)}


def release(number):
    """Each is a job of its own. The same words twice in a row would have the first job done over."""
    return f"Deploy release {number}."


def claude_turn(number):
    return cc.user(release(number)) + cc.good()[1:]


def hermes_turn(number):
    return user(release(number)) + good()[1:]


class History:
    def __init__(self, store, marked):
        self.store, self.marked, self.looks = store, marked, 0

    def first(self, home):
        """Where not `marked`, it leaves what a release that kept no marks did."""
        found = self.again(home)
        if not self.marked:
            assert self.store.run("DELETE FROM meta WHERE key LIKE 'reading:%'")
        return found

    def again(self, home, **settings):
        """Every session is read anew, as by `rebuild` or under a new rubric."""
        self.store.run("DELETE FROM registry")
        done = catch_up(self.store, Settings(**settings), [open_home(home)], thorough=True)
        assert done.faults == [] and not self.store.rows("SELECT error FROM registry WHERE attempts")
        uses = find_uses(self.store)
        return [(structs.replace(use, inlet=None), evidence_of(self.store, use.id)) for use in uses]


@pytest.fixture(params=[True, False], ids=["marked", "unmarked"])
def history(request, data_folder):
    with Store(data_folder) as store:
        yield History(store, request.param)


@pytest.fixture
def claude(user_home):
    return user_home / ".claude"


def delegated(claude, session, agent="a"):
    """The subagent loads the skill as well, and fails."""
    opening = cc.user("Deploy the site.") + cc.skill()
    call, result = cc.tool("Agent", "Over.", prompt=TASK)
    work = cc.user(TASK) + cc.skill() + cc.tool("Bash", command="npm test")
    work += cc.tool("Bash", "Exit code 2\nsitegen: error: no", True, command="sitegen build --out dist")
    child = cc.write(claude, work, cc.say("I could not build it."), session=session, agent=agent)
    result["timestamp"] = cc.user("")[0]["timestamp"]
    return cc.write(claude, opening, [call, result], cc.say("Over."), session=session), child


def keep_lines(file, part):
    file.write_text("".join(file.read_text().splitlines(keepends=True)[part]))


DAMAGE = {
    "parent deleted": lambda parent, child: parent.unlink(),
    "subagent deleted": lambda parent, child: child.unlink(),
    "subagent emptied": lambda parent, child: child.write_text(""),
    "subagent cut": lambda parent, child: keep_lines(child, slice(6)),
    "answer cut": lambda parent, child: keep_lines(parent, slice(-1)),
    "parent cut before the skill": lambda parent, child: keep_lines(parent, slice(1)),
    "start cut": lambda parent, child: keep_lines(parent, slice(4, None)),
}


@pytest.mark.parametrize("goes_on", [False, True])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_result_stays_as_it_was(history, claude, damage, goes_on):
    session = str(uuid.uuid4())
    files = delegated(claude, session)
    before = history.first(claude)
    assert [use.outcome for use, _ in before] == ["failed"]
    DAMAGE[damage](*files)
    for number in range(3 * goes_on):
        cc.write(claude, claude_turn(number), session=session)
    for prices in ({}, DEAR):
        after = history.again(claude, prices=prices)
        assert after[:1] == before
        assert [use.outcome for use, _ in after[1:]] == ["unverified"] * 3 * goes_on


def test_only_what_survives_whole_is_scored_again_until_the_rest_is_back(history, claude):
    session = str(uuid.uuid4())
    cc.write(claude, claude_turn(1), session=session)
    _, child = delegated(claude, session)
    cc.write(claude, claude_turn(2), session=session)
    before, saved = history.first(claude), child.read_bytes()

    def repriced():
        after = history.again(claude, prices=DEAR)
        return [new.cost_usd > old.cost_usd for (new, _), (old, _) in zip(after, before, strict=True)]

    child.unlink()
    assert repriced() == [True, False, True]
    child.write_bytes(saved)
    assert repriced() == [True, True, True]


def test_a_correction_that_is_cut_off_still_counts(history, claude):
    file = cc.write(claude, cc.good(), cc.user("No, that's wrong."), cc.say("Sorry."))
    before = history.first(claude)
    keep_lines(file, slice(-2))
    assert before[0][0].corrected and history.again(claude) == before


def test_a_moved_home_is_scored_again(history, claude, tmp_path):
    cc.write(claude, cc.good())
    [(before, _)] = history.first(claude)
    [(after, _)] = history.again(claude.rename(tmp_path / "moved"), prices=DEAR)
    assert after.id == before.id and after.cost_usd > before.cost_usd


def hermes_family(home):
    start = home.clock + 600
    home.add(user("Deploy the site."), view(), tool("delegate_task", "{}", goal=TASK), session="root")
    work = (user(TASK), view(), sh("npm test"), sh("sitegen build --out dist", "error: no", 2), say("No."))
    home.add(*work, session="child", parent_session_id="root", at=start + 4.2, pace=0.06)
    home.add(say("Over."), session="root", at=start + 6)


def delete(home, session):
    home.sql("UPDATE sessions SET parent_session_id = NULL WHERE parent_session_id = ?", session)
    home.sql("DELETE FROM messages WHERE session_id = ?", session)
    home.sql("DELETE FROM sessions WHERE id = ?", session)


@pytest.mark.parametrize("session", ["root", "child"])
def test_a_deleted_hermes_session_changes_nothing(history, home, session):
    hermes_family(home)
    before = history.first(home.path)
    delete(home, session)
    assert len(before) == 1 and history.again(home.path) == before


@pytest.mark.parametrize("by", ["undo", "retry"])
def test_a_turn_is_still_taken_back_after_a_loss(history, home, by):
    hermes_family(home)
    [(row,)] = home.sql("SELECT max(id) FROM messages")
    home.add(failing(), session="root")
    before = history.first(home.path)
    delete(home, "child")
    home.sql(
        f"{'UPDATE messages SET active = 0' if by == 'undo' else 'DELETE FROM messages'} WHERE id > ?", row
    )
    home.add(good(), session="root")
    after = history.again(home.path)
    assert after[:1] == before[:1]
    assert [use.skipped for use, _ in after] == [None, "superseded", None]


def test_a_retry_that_loads_no_skill_takes_the_use_back(history, home):
    session = home.add(failing())
    history.first(home.path)
    home.sql("DELETE FROM messages")
    home.add(user("Deploy the site."), say("Which site?"), session=session)
    assert [use.skipped for use, _ in history.again(home.path)] == ["superseded"]


@pytest.mark.parametrize("goes_on", [False, True])
@pytest.mark.parametrize("turn", [hermes_turn, lambda _: slash("Deploy it.") + steps() + say("Live.")])
def test_a_restored_backup_takes_nothing_back(history, home, tmp_path, turn, goes_on):
    session = home.add(user("Hello."), say("Hello."))
    shutil.copy(home.database, tmp_path / "backup")
    home.add(turn(0), session=session)
    before = history.first(home.path)
    for file in home.path.glob("state.db*"):
        file.unlink()
    shutil.copy(tmp_path / "backup", home.database)
    for number in range(2 * goes_on):
        home.add(turn(number), session=session)
    for _ in range(2):
        after = history.again(home.path)
        assert after[:1] == before and [use.skipped for use, _ in after] == [None] * (1 + 2 * goes_on)


def test_a_continuation_goes_on_after_its_start_is_pruned(history, home):
    home.add(failing(), session="root")
    home.sql("UPDATE sessions SET ended_at = ?, end_reason = 'compression'", home.clock + 1)
    home.add(user("Once more, please."), good()[1:], session="next", parent_session_id="root")
    before = history.first(home.path)
    delete(home, "root")
    home.add(good(), session="next")
    for _ in range(2):
        after = history.again(home.path)
        assert after[:2] == before and len(after) == 3


@pytest.mark.parametrize("turn", [good, lambda: slash("Deploy it.") + steps() + say("Live.")])
def test_a_branch_does_not_repeat_the_uses_of_its_deleted_origin(history, home, turn):
    copied = turn()
    home.add(copied, session="root")
    config = '{"_branched_from": "root"}'
    home.add(copied, failing(), session="branch", parent_session_id="root", model_config=config)
    before = history.first(home.path)
    delete(home, "root")
    assert len(before) == 2 and history.again(home.path) == before


@pytest.mark.parametrize("form", [snapshot, gateway])
def test_with_no_bill_a_second_try_takes_back_and_a_shorter_copy_does_not(history, home, form):
    folder, first = home.path / "sessions", hermes_turn(1)
    form(folder, "s", first + failing())
    before = history.first(home.path)
    form(folder, "s", first + good())
    after = history.again(home.path)
    assert [use.id for use, _ in after if use.skipped] == [
        use.id for use, _ in before if use.outcome == "failed"
    ]
    form(folder, "s", first)
    assert len(after) == 3 and history.again(home.path) == after
