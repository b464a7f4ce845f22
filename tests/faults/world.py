"""One round: a small seeded history, the processes that read it, and the comparison with a clean run."""

import itertools
import multiprocessing
import re
import sqlite3
import time
from contextlib import closing, suppress

from daemon.standing import present_alerts
from skillgauge.trends.alert import alert_command
from store.database import Store
from tests.agents.hermes import PATIENCE
from tests.faults import child
from tests.support.hermes_home import DEPLOY, Home, failing, good, say, sh, user, view

DAY = 86_400
_OF_THE_RUN = {"eval_time", "inlet", "home"}
_EDITED = DEPLOY.replace("1.0.0", "1.1.0").replace("Build it:", "Build the site:")


class Process:
    def __init__(self, world, arguments, env, aim):
        context = multiprocessing.get_context("forkserver")
        self.stem = world.path / f"process-{len(world.processes)}"
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(
            target=child.run, args=(arguments, env, self.stem, aim, world.clock, theirs)
        )
        self.process.start()
        theirs.close()

    def heard(self):
        """Where it was killed, or that it has paused. None where it ended before the aim was reached."""
        assert self.pipe.poll(PATIENCE), "it hangs"
        with suppress(EOFError):
            return self.pipe.recv()

    def wait(self, *exits):
        self.process.join(PATIENCE)
        self.out, self.err = (self.stem.with_suffix(end).read_text("utf-8") for end in (".out", ".err"))
        self.code = self.process.exitcode
        assert "Traceback" not in self.err and self.code in (exits or (0,)), (self.code, self.out, self.err)
        return self

    def kill(self):
        self.process.kill()
        self.process.join()


class World:
    def __init__(self, path, rng, env):
        self.path, self.rng, self.data = path, rng, path / "data"
        self.home = Home(path / "hermes")
        self.env = env | {"HERMES_HOME": str(self.home.path), "TMPDIR": str(path)}
        self.clock = multiprocessing.get_context("forkserver").RawValue("d", 0)
        self.processes, self.ticks, self.written = [], [], []
        self.open_sessions, self.halves = [], []
        self._serial, self._uses, self._others = itertools.count(), 0, ["alpha", "beta"]

    def write(self, messages, session=None, **options):
        session = session or f"s{next(self._serial):03}"
        options = {"at": self.home.clock + 600, "tokens": self.rng.randrange(9000, 12_000), **options}
        self.home.add(messages, session=session, **options)
        self.written.append((messages, session, options))
        return session

    def grow(self, turns, *, whole=False):
        """Chat, uses and failures, in new and old sessions. One skill breaks with an edit, for an alert."""
        self.finish_turns()
        for _ in range(turns):
            draw = self.rng.random()
            if draw < 0.15:
                messages = [*user("What day is it?"), *say("Friday.")]
            elif draw < 0.35 and self._others:
                name = self._others.pop()
                messages = [
                    *user("Deploy the site."),
                    *view(DEPLOY.replace("deploy-site", name), name),
                    *sh("sitegen build --out dist", "sitegen: error: unrecognized option --out", 2),
                    *say("I could not build it."),
                ]
            else:
                self._uses += 1
                messages = good() if self._uses <= 5 else failing(text=_EDITED)
            old = self.open_sessions and self.rng.random() < 0.25
            session = self.open_sessions.pop(self.rng.randrange(len(self.open_sessions))) if old else None
            if not whole and self.rng.random() < 0.2:
                cut = self.rng.randrange(1, len(messages))
                self.halves.append((messages[cut:], self.write(messages[:cut], session), self.home.clock + 1))
            else:
                self.open_sessions.append(self.write(messages, session))

    def finish_turns(self):
        clock = self.home.clock
        while self.halves:
            messages, session, at = self.halves.pop()
            self.open_sessions.append(self.write(messages, session, at=at))
        self.home.clock = clock

    def start(self, *arguments, aim=None, **env):
        process = Process(self, arguments, self.env | {"SKILLGAUGE_HOME": str(self.data)} | env, aim)
        self.processes.append(process)
        if arguments[0] == "tick" and "SKILLGAUGE_HOME" not in env:
            self.ticks.append(process)
        return process

    def said(self):
        files = (tick.stem.with_suffix(".out") for tick in self.ticks)
        return "".join(file.read_text("utf-8") for file in files if file.exists())

    def rows(self, query, folder=None):
        uri = f"{((folder or self.data) / 'skillgauge.db').as_uri()}?mode=rw"
        with closing(sqlite3.connect(uri, uri=True, timeout=PATIENCE)) as db:
            db.row_factory = sqlite3.Row
            return [dict(row) for row in db.execute(query)]

    def has_scored(self, session):
        with suppress(sqlite3.OperationalError):  # No database yet.
            return bool(self.rows(f"SELECT 1 FROM uses WHERE session_id = '{session}'"))

    def results(self, folder):
        uses = self.rows("SELECT * FROM uses JOIN evidence ON use_id = id ORDER BY id", folder)
        for use in uses:  # The clean run may have read a home in another folder.
            use["json"] = use["json"].replace(use["home"], "HOME")
        alerts = self.rows("SELECT json FROM alerts WHERE current ORDER BY id", folder)
        return [{key: use[key] for key in use.keys() - _OF_THE_RUN} for use in uses], alerts

    def never_pruned(self):
        """A home with all that was ever written."""
        home = Home(self.path / "whole")
        for messages, session, options in self.written:
            home.add(messages, session=session, **options)
        return home.path

    def check(self, *, once=False, pruned=False):
        """The next scheduled tick makes all good. `once`: no notice may have been repeated either."""
        self.finish_turns()
        self.clock.value += 600
        clean = self.path / "clean"
        other = {"HERMES_HOME": str(self.never_pruned())} if pruned else {}
        self.start("tick").wait()
        self.start("tick", SKILLGAUGE_HOME=str(clean), **other).wait()
        uses, alerts = self.results(clean)
        our_uses, our_alerts = self.results(self.data)
        assert uses and [use["id"] for use in our_uses] == [use["id"] for use in uses]
        for ours, use in zip(our_uses, uses, strict=True):
            assert ours == use
        assert our_alerts == alerts
        assert self.rows("PRAGMA integrity_check") == [{"integrity_check": "ok"}]
        assert self.rows("SELECT * FROM registry WHERE due_at IS NOT NULL") == []
        if self.rows("SELECT 1 FROM outbox"):  # A cause that was told today waits for tomorrow.
            self.clock.value += DAY
            self.start("tick").wait()
        said, scored = self.said(), [use for use in uses if not use["skipped"]]
        told = sum(map(int, re.findall(r"Scored (\d+) use", said)))
        assert told == len(scored) if once else told >= len(scored), said
        for use in scored:
            # An alert or a finding stands for its failures.
            named = re.search(f"{use['skill']}( failed| got worse|: its command)", said)
            assert use["outcome"] != "failed" or named, said
        with Store(self.data) as store:
            for alert in present_alerts(store):
                assert alert.state == "fixed" or (alert.finding or alert_command(alert)) in said, said
        return len(alerts)


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"never happened: {what}"
        time.sleep(0.03)
