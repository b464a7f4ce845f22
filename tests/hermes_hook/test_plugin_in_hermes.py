"""What the plugin writes inside real Hermes, which retries, falls back and gives up."""

import pytest

from tests.agents.hermes import NEEDS_HERMES, Hermes, eventually
from tests.agents.model import ScriptedModel, answer, refuse, shell

pytestmark = NEEDS_HERMES


@pytest.fixture
def hermes(installation):
    with ScriptedModel() as model:
        hermes = Hermes(installation.home, model)
        installation.add_parts()
        yield hermes


def test_a_turn_rescued_by_the_fallback_model_is_finished(hermes, installation):
    hermes.configure(fallback_model={**hermes.endpoint, "model": "spare"})
    session = hermes.ask("Go.", [shell("true"), refuse(404, "model not found"), answer("Done.")])
    ((home, session_id, inlet, turn),) = installation.rows()
    assert (home, session_id, inlet) == (str(hermes.home), session, "plugin")
    assert (turn["ending"], turn["error"]) == ("finished", None)
    assert [call["tokens"] for call in turn["calls"]] == hermes.model.billed
    assert turn["calls"][1]["model"] == "spare"


def test_a_one_shot_run_is_written_though_it_skips_exit_handlers(hermes, installation):
    hermes.model.play([answer("Done.")])
    assert "Done." in hermes.run("-z", "Go.").stdout
    assert [turn["ending"] for turn in installation.turns()] == ["finished"]


def test_a_gateway_reports_a_death_without_waiting_for_another_turn(hermes, installation):
    with hermes.gateway() as chat:
        hermes.model.play([shell("true"), refuse(400, "bad key sk-secret")])
        chat.tell("ann", "Go.")
        (turn,) = eventually(installation.turns, "the plugin's write")
    assert (turn["ending"], turn["error"]) == ("died", "HTTP 400 BadRequestError")
    assert [call["call_id"][:5] for call in turn["calls"]] == ["call_"]
    assert installation.turns() == [turn]
