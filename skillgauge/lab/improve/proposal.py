"""The change that was found for a skill. It is kept, so that `--apply` writes what was shown."""

from pathlib import Path

import msgspec
from msgspec import Struct

from skillgauge import files
from skillgauge.errors import SourceError
from skillgauge.judge.prompt import safe
from skillgauge.lab.improve.body import Revision
from skillgauge.lab.improve.description import Search
from skillgauge.lab.improve.rewriting import saved_like, with_description, with_edits
from skillgauge.skills.catalog import SkillFile
from skillgauge.skills.document import digest
from skillgauge.trends.versions import diff


class Proposal(Struct):
    """`before` and `after` are the file's bytes."""

    before: bytes
    after: bytes
    diff: str | None
    description: Search | None
    body: Revision | None

    @classmethod
    def of(cls, before: bytes, old: str, search: Search | None, revision: Revision | None) -> "Proposal":
        """The text `old` with the changes that were chosen, if any."""
        new = old
        if revision and revision.chosen:
            new = with_edits(new, revision.edits)
        if search and search.chosen:
            new = with_description(new, search.candidates[search.chosen].description)
        return cls(before, saved_like(before, new), diff(safe(old), safe(new), 2) or None, search, revision)

    @property
    def is_measured(self) -> bool:
        return all(part.measured for part in (self.description, self.body) if part)


class Shelf:
    """One skill's place in the data folder, for its last proposal and the runs behind that."""

    def __init__(self, data_folder: Path, skill: SkillFile) -> None:
        folder = data_folder / "improve" / digest(skill.folder.resolve())
        self.target, self.workspace = skill.folder / "SKILL.md", folder / "workspace"
        self._file = folder / "proposal.json"

    def keep(self, proposal: Proposal) -> None:
        """One that changes nothing only clears the last away."""
        self._file.unlink(missing_ok=True)
        if proposal.diff:
            files.private_folder(self._file.parent)
            files.write(self._file, msgspec.json.encode(proposal))

    def recall(self) -> Proposal | None:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=Proposal)
        except FileNotFoundError:
            return None
        except msgspec.DecodeError:
            raise SourceError(self._file, "damaged; --fresh looks again") from None

    def apply(self, proposal: Proposal) -> Path | None:
        """Returns the backup of the old text."""
        if not files.holds(self.target, proposal.before):
            raise SourceError(
                self.target, "has changed since this was measured, so it was left alone; --fresh looks again"
            )
        backup = files.save(self.target, proposal.after, expected=proposal.before).backup
        self._file.unlink()
        return backup
