"""Commands that send a prompt: the user's own, which count as skills, and Claude Code's, which don't."""

import glob
import os
from pathlib import Path

from skillgauge.shell.programs import names

# They set up or report on Claude Code itself. Its bundled workflows, such as /review, are skills like others.
_BUILT_IN = names("init init-verifiers statusline insights team-onboarding")


class Commands:
    def __init__(self, transcript: Path) -> None:
        self._home = next((above.parent for above in transcript.parents if above.name == "projects"), None)

    def files(self, qualified: str, cwd: str) -> list[str]:
        """Those on this machine that the command may have come from."""
        project = Path(cwd)
        local = project.is_absolute() and not project.drive.startswith("\\\\")
        roots = [folder / ".claude" for folder in (project, *project.parents)] if local else []
        roots += [self._home] if self._home else []
        found = [f"{root}/commands/{qualified.replace(':', '/')}.md" for root in roots]
        plugin, _, name = qualified.partition(":")
        if self._home and name:
            cache, inner = glob.escape(f"{self._home}/plugins/cache"), glob.escape(name.replace(":", "/"))
            found += sorted(glob.glob(f"{cache}/*/{glob.escape(plugin)}/*/commands/{inner}.md"))
        return list(filter(os.path.isfile, found))


def is_built_in(name: str) -> bool:
    """Of a command that has no file and no folder."""
    return name in _BUILT_IN
