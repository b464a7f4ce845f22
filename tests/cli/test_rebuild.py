import time

import pytest

from store.database import Store
from tests.support.hermes_home import failing, good


def ids(cli):
    return {use["id"] for use in cli.json("uses")["uses"]}


def spoil_a_page_of_uses(folder):
    with Store(folder) as store:
        size = store.value("PRAGMA page_size")
        root = store.value("SELECT rootpage FROM sqlite_master WHERE name = 'uses'")
    data = bytearray(store.path.read_bytes())
    page = data[(root - 1) * size : root * size]
    assert page[0] == 5, "the root should be an interior page"
    cell = int.from_bytes(page[12:14])
    first_leaf = int.from_bytes(page[cell : cell + 4])
    data[(first_leaf - 1) * size : first_leaf * size] = b"\xff" * size
    store.path.write_bytes(data)
    return bytes(data)


def test_results_past_a_bad_page_are_kept_and_only_new_things_are_told(cli, home, data_folder):
    sessions = [home.add(good()) for _ in range(40)]
    cli("tick")
    before = ids(cli)
    home.sql("DELETE FROM messages WHERE session_id >= ?", sessions[30])
    home.sql("DELETE FROM sessions WHERE id >= ?", sessions[30])
    with Store(data_folder) as store:
        store.set("last_tick", time.time() - 7200)
    damaged = spoil_a_page_of_uses(data_folder)
    assert "skillgauge rebuild" in cli("uses", "--json", exits=(2,)).stderr
    home.add(failing(), at=time.time() - 3600)
    said = cli("rebuild").stdout
    [kept] = data_folder.glob("skillgauge-2*.db")
    assert kept.name in said and kept.read_bytes() == damaged
    after = ids(cli)
    assert before < after and len(after) == 41
    assert "Scored 1 use(s)" in cli("tick").stdout


@pytest.mark.parametrize(
    "damage", [lambda data: b"junk" * 999, lambda data: data[:9000]], ids=["junk", "cut"]
)
def test_a_lost_database_is_scored_again_in_silence(cli, home, data_folder, damage):
    home.add(failing())
    cli("tick")
    before, path = ids(cli), data_folder / "skillgauge.db"
    path.write_bytes(damage(path.read_bytes()))
    assert "Lost: an unknown number of results" in cli("rebuild", exits=(1,)).stderr
    assert ids(cli) == before
    assert cli("tick").stdout == ""


def overwrite(folder, start, data):
    with (folder / "skillgauge.db").open("r+b") as file:
        file.seek(start)
        file.write(data)


@pytest.mark.parametrize(
    ("start", "data"),
    [(0, bytes(16)), (16, b"\x77" * 84), (0, b"\xff" * 4096)],
    ids=["name", "figures", "page"],
)
def test_everything_is_found_without_the_header(cli, home, data_folder, start, data):
    private, *_ = [home.add(good()) for _ in range(30)]
    cli("scan")
    cli("forget", private)
    before = cli.json("uses")
    home.sql("DELETE FROM messages WHERE session_id != ?", private)
    (data_folder / "forgotten.txt").unlink()
    overwrite(data_folder, start, data)
    done = cli("rebuild", exits=(1,))
    assert "header was lost" in done.stderr and "Lost" not in done.stderr
    assert cli.json("uses") == before


def test_with_nothing_left_the_forgotten_stay_so_and_only_unsent_news_is_told(cli, home, data_folder):
    private = home.add(good())
    home.add(good())
    cli("tick")
    cli("forget", private)
    home.add(failing())
    cli("scan")
    before = ids(cli)
    (data_folder / "skillgauge.db").write_bytes(b"junk" * 9999)
    assert "forgotten" not in cli("rebuild", exits=(1,)).stderr
    assert ids(cli) == before
    said = cli("tick").stdout
    assert "deploy-site failed" in said and "Scored 1 use(s)" in said


def test_results_that_are_lost_for_good_are_counted(cli, home, data_folder):
    for _ in range(40):
        home.add(good())
    cli("scan")
    home.sql("DELETE FROM messages")
    spoil_a_page_of_uses(data_folder)
    said = cli("rebuild", exits=(1,)).stderr
    assert f"Lost: {40 - len(ids(cli))} result(s)" in said


def test_news_that_was_waiting_is_still_told(cli, home):
    assert "no database" in cli("rebuild").stdout
    home.add(failing())
    cli("scan")
    assert "Carried over 1 result" in cli("rebuild").stdout
    assert "deploy-site failed" in cli("tick").stdout


def test_a_newer_database_is_refused_and_left_alone(cli, data_folder):
    with Store(data_folder) as store:
        store.run("PRAGMA user_version = 99")
    before = store.path.read_bytes()
    for command in ("rebuild", "status", "tick", "daemon"):
        assert "newer skillgauge" in cli(command, exits=(1, 2)).stderr
    assert store.path.read_bytes() == before
