"""Puts the patch for a finding to the lab, with the requests that showed the finding."""

from pathlib import Path

from daemon.lab_history import drafted_from
from skillgauge.fixes.patching import as_read
from skillgauge.fixes.plan import FileEdit, Plan, RefusedError
from skillgauge.lab.homes import own_agent
from skillgauge.lab.laboratory import Laboratory
from skillgauge.lab.proof import Proof, prove
from skillgauge.results import Finding
from skillgauge.skills.catalog import SkillFile, read_skill
from skillgauge.wording import note
from store.database import Store


def prove_plan(lab: Laboratory, finding: Finding, plan: Plan) -> Proof:
    """On the agent that has the skill, unless the settings give a command of the user's own."""
    edit = plan.edits[0]
    if not (finding.change and isinstance(edit, FileEdit) and edit.after):
        raise RefusedError(note("--prove is for a finding that has a patch."))
    skill = read_skill(Path(edit.path).parent)
    if lab.settings.lab.agent != "command" and (agent := own_agent(lab.settings, skill)):
        lab = lab.with_flags(overrides={"agent": agent})
    return prove_change(lab, finding, skill, as_read(edit.after.data.decode()))


def prove_change(lab: Laboratory, finding: Finding, skill: SkillFile, new_text: str) -> Proof:
    with Store(lab.folder) as store:
        drafts = drafted_from(store, lab.settings, finding.skills[0], skill, finding)
    return prove(lab, finding, [draft.case() for draft in drafts], skill, new_text)
