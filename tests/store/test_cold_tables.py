"""sqlite-utils serves the cold tables inside our transactions, and stays off the paths that must be quick."""

import subprocess
import sys
from pathlib import Path

import pytest

from store.alerts import muted, set_muted
from store.database import Store
from store.evaluations import JudgeCache, evaluation_scores, save_evaluation
from tests.support.hermes_home import failing, good


def test_a_write_to_a_cold_table_is_undone_with_the_transaction_around_it(data_folder):
    with Store(data_folder) as store:
        set_muted(store, "kept", True)
        with pytest.raises(KeyError), store.transaction():
            set_muted(store, "kept", False)
            set_muted(store, "ship", True)
            JudgeCache(store).put("asked", "answer")
            save_evaluation(store, "ship", 1, {"overall_score": 4})
            assert (muted(store), JudgeCache(store).get("asked")) == ({"ship"}, "answer")
            raise KeyError
    with Store(data_folder) as store:
        assert (muted(store), JudgeCache(store).get("asked")) == ({"kept"}, None)
        assert evaluation_scores(store, "ship") == []


@pytest.mark.parametrize("command", ["scan", "tick"])
def test_scoring_and_news_do_not_import_it(cli, home, command):
    home.install()
    for messages in (good(), failing()):
        home.add(messages)
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "skillgauge_cli", command],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "deploy-site" in done.stdout and "store.database" in done.stderr
    assert "sqlite_utils" not in done.stderr
