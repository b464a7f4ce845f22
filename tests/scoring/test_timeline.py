import msgspec

from skillgauge.results import Evidence
from skillgauge.scoring import timeline
from skillgauge.team.parcel import pack
from store.database import Store
from store.uses import evidence_of
from tests.support.hermes_home import say, sh, steps, user, view
from tests.support.stored import find_uses

SECRET = "sk-ant-" + "a1B2" * 10


def stored(cli, data_folder):
    cli("scan")
    with Store(data_folder) as store:
        [use] = find_uses(store)
        return use, evidence_of(store, use.id)


def test_an_error_its_cure_a_correction_and_the_delivery_stand_at_their_calls(cli, home, data_folder):
    home.add(
        *(user("Deploy the site."), view(), sh("npm test", f"Error: bad key {SECRET}", 1), steps()),
        say("The site is live."),
        user("No, that's wrong, you built the old folder. Do it again."),
        sh("sitegen build --out dist"),
        sh("rsync -az dist web:/srv/site"),
        sh("git commit -am site", "[main 1a2b3c4] site\n 1 file changed"),
        say("You're right, sorry. It is redone."),
    )
    use, evidence = stored(cli, data_folder)
    moments = evidence.timeline
    [failed] = [moment for moment in moments if moment.error]
    assert failed.error.startswith("Error: bad key") and moments[failed.cured_at].target == "npm test"
    [corrected] = [at for at, moment in enumerate(moments) if moment.corrections]
    assert corrected == len(moments) - 4 and "old folder" in moments[corrected].corrections[0]
    assert moments[-1].proof == "delivery" and "1a2b3c4" in moments[-1].result
    assert SECRET.encode() not in msgspec.json.encode(evidence)
    sent = msgspec.json.encode(pack(use, evidence, None, share_text=False)).decode()
    assert not any(words in sent for words in ("bad key", "old folder", "1a2b3c4"))


def test_calls_past_the_limit_are_counted(cli, home, data_folder, monkeypatch):
    monkeypatch.setattr(timeline, "MOST_MOMENTS", 2)
    home.add(user("Deploy the site."), view(), steps(), sh("make", "error: no rule", 2), say("Live."))
    use, evidence = stored(cli, data_folder)
    assert (len(evidence.timeline), evidence.calls_left_out) == (2, use.tool_calls - 2)


def test_a_record_with_the_older_four_fields_decodes():
    evidence = msgspec.json.decode('{"timeline": [["terminal", "ls", "ok", 1.5]]}', type=Evidence)
    assert (evidence.timeline[0].error, evidence.calls_left_out) == ("", 0)
