"""A skill breaks, is mended from chat, is watched, and is put back: on real Hermes, through its gateway."""

import json
import re
import sqlite3
from contextlib import closing
from itertools import count

from tests.agents.chat import CHANNEL
from tests.agents.hermes import NEEDS_HERMES, Hermes, eventually
from tests.agents.model import ScriptedModel, answer, load, shell

pytestmark = NEEDS_HERMES

RIGHT, STALE = "tar --create -f notes.tar /dev/null", "tar --pack -f notes.tar /dev/null"
STEPS = f"## Steps\n\n1. Pack the notes: `{RIGHT}`\n2. List the archive: `tar --list -f notes.tar`\n"


def test_a_broken_skill_is_mended_from_chat_watched_and_put_back(tmp_path, cli):
    with ScriptedModel() as model:
        hermes = Hermes(tmp_path / "hermes", model)
        hermes.add_skill("pack-notes", STEPS)
        file, serial = hermes.home / "skills/pack-notes/SKILL.md", count()
        cli("install", "--home", hermes.home, "--no-service")
        chat_skill = (hermes.home / "skills/skillgauge/SKILL.md").read_text("utf-8")

        def use(chat, *commands):
            """Each in a conversation of its own, which then moves on."""
            person, steps = f"p{next(serial)}", map(shell, [*commands, "tar --list -f notes.tar"])
            hermes.ask_in_chat(
                chat, person, "Pack the notes.", [load("pack-notes"), *steps, answer("Packed.")]
            )
            hermes.ask_in_chat(chat, person, "What day is it?", [answer("Friday.")])

        def reply(chat, words, verb):
            """The model runs the installed skill's own line, with no id. Returns what that printed."""
            (line,) = re.findall(rf"^.* {verb} '<id>' --yes$", chat_skill, re.MULTILINE)
            replies = [load("skillgauge"), shell(line.replace(" '<id>'", "")), answer(f"Did the {verb}.")]
            hermes.ask_in_chat(chat, "owner", words, replies)
            with closing(sqlite3.connect(hermes.home / "state.db")) as db:
                query = "SELECT content FROM messages WHERE role = 'tool' ORDER BY id DESC"
                result = json.loads(db.execute(query).fetchone()[0])
            assert result["exit_code"] == 0, result
            return result["output"]

        def next_gateway():
            """One that starts runs the job at once, where a running one would take up to a minute."""
            runs = hermes.jobs()[0]["repeat"]["completed"]
            hermes.make_jobs_due()
            return hermes.gateway(), lambda: hermes.jobs()[0]["repeat"]["completed"] > runs

        def news(chat, has_run):
            eventually(has_run, "the cron run")
            assert hermes.jobs()[0]["last_status"] == "ok"
            return chat.received(CHANNEL).partition("Cronjob Response")[2]

        with hermes.gateway() as chat:
            use(chat, RIGHT)
            use(chat, RIGHT)
            broken = file.read_bytes().replace(RIGHT.encode(), STALE.encode())
            file.write_bytes(broken)
            use(chat, STALE, RIGHT)
            use(chat, STALE, RIGHT)

        gateway, has_run = next_gateway()
        with gateway as chat:
            message = news(chat, has_run)
            assert message.count("•") == 1, message
            assert re.search(rf"-1\. Pack.*{STALE}.*\n.*\+1\. Pack.*{RIGHT}", message), message
            assert re.search(r"Reply “skillgauge fix \w{6}”", message), message
            assert "skillgauge undo" in reply(chat, "fix it", "fix")
            assert file.read_bytes() == broken.replace(STALE.encode(), RIGHT.encode())
            assert cli("tick", "--quiet", "--dry-run").stdout == ""
            for _ in range(5):
                use(chat, RIGHT)

        gateway, has_run = next_gateway()
        with gateway as chat:
            message = news(chat, has_run)
            assert message.count("•") == 1, message
            assert "The change held" in message and "5 of 5 uses clean, 1 call(s) fewer each" in message
            assert "Undone" in reply(chat, "undo", "undo")
            assert file.read_bytes() == broken

        assert cli("tick", "--quiet").stdout == ""
        assert [f["kind"] for f in cli.json("findings")["findings"] if f["state"] == "open"] == [
            "broken_step"
        ]
