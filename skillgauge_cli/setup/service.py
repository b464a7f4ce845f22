"""The daemon as a user service."""

from collections.abc import Iterator

from msgspec import Struct

from daemon.control import is_running, stop
from skillgauge.errors import SkillgaugeError
from skillgauge_cli.context import App
from skillgauge_cli.setup.managers import Manager, managers, run
from skillgauge_cli.setup.owned import Owned
from skillgauge_cli.setup.part import Check, check_files, run_install


class Service(Struct, frozen=True):
    app: App
    agent: str = "hermes"
    """Any other agent means that there is no cron job to fall back on."""
    name = "daemon"

    def installed(self) -> Manager | None:
        return next((manager for manager in managers(self.app.folder) if manager.file.exists()), None)

    def install(self) -> Iterator[str]:
        tr = self.app.tr
        manager = next((manager for manager in managers(self.app.folder) if manager.answers()), None)
        if manager is None:
            return
        if self._owned(manager).is_foreign():
            yield tr("{path} is yours, or was edited, so it stays as it is.", path=manager.file)
            return
        if manager.file.exists():
            run(manager.unregister)  # Fails when it is not registered, which is as good.
        wrote = tr("Wrote the {manager} service to {path}", manager=manager.name, path=manager.file)
        yield from self._owned(manager).put(wrote)
        stop(self.app.folder)  # One started by hand, or from before an upgrade, would keep ours out.
        for command in manager.start:
            if cause := run(command):
                raise SkillgaugeError(tr("{command} failed: {cause}", command=" ".join(command), cause=cause))
        yield tr("Started the daemon. Its log: {logs}", logs=manager.logs)

    def remove(self) -> Iterator[str]:
        if manager := self.installed():
            if self._owned(manager).is_foreign():
                return
            if cause := run(manager.unregister):
                yield self.app.tr(
                    "{command} failed: {cause}", command=" ".join(manager.unregister), cause=cause
                )
            yield from self._owned(manager).take()
        if stop(self.app.folder):
            yield self.app.tr("Stopped the daemon")

    def check(self) -> Iterator[Check]:
        tr, manager = self.app.tr, self.installed()
        files = self._owned(manager).wanted if manager and not self._owned(manager).is_foreign() else {}
        if fault := check_files(self.app, self.name, files, run_install(self.app, agent=self.agent)):
            yield fault
        elif is_running(self.app.folder):
            yield Check(self.name, "ok", tr("The daemon is running."))
        elif manager and self.agent != "hermes":
            fix = tr("Its log: {logs}.", logs=manager.logs) + " " + run_install(self.app, agent=self.agent)
            yield Check(self.name, "failed", tr("The service is installed, but not running."), fix)
        elif self.agent != "hermes":
            detail = tr("No daemon runs, so no news is sent and scores wait for `skillgauge scan`.")
            yield Check(self.name, "warning", detail, tr("For scores at once, run: skillgauge daemon"))
        elif manager:
            fix = tr("Read its log ({logs}), then run: skillgauge install", logs=manager.logs)
            yield Check(self.name, "failed", tr("The service is installed, but not running."), fix)
        else:
            detail = tr("No daemon runs, so scores wait for the cron job.")
            yield Check(self.name, "warning", detail, tr("For scores at once, run: skillgauge daemon"))

    def _owned(self, manager: Manager) -> Owned:
        return Owned(self.app, {manager.file: manager.definition}, manager.sign)
