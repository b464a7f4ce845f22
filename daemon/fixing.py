"""Plans a change from what the store knows, and applies it: what the commands and the dashboard call.

Planning writes nothing. A plan that can't be applied has a `refusal`, and may still have a `diff`.
"""

import math
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import ParamSpec

from daemon.copies import exact_copy, installed_copies
from daemon.history import points_of
from daemon.identity import installed_keys
from daemon.installed import check_installed, text_as_stored
from daemon.standing import open_findings
from skillgauge.errors import SourceError, StoreError
from skillgauge.findings.history import finding_id
from skillgauge.fixes import applying, retiring, reverting
from skillgauge.fixes.jobs import plan_detach
from skillgauge.fixes.journal import Journal, Record
from skillgauge.fixes.offers import can_be_fixed
from skillgauge.fixes.patching import plan_patch
from skillgauge.fixes.plan import Action, FileEdit, Plan, RefusedError, Watch, changed_meanwhile
from skillgauge.fixes.watching import usual, usual_run
from skillgauge.redact import excerpt
from skillgauge.results import Change, Finding
from skillgauge.settings import Settings
from skillgauge.skills.catalog import SkillFile, read_skill, scripts_digest
from skillgauge.skills.copies import Copies
from skillgauge.skills.sameness import same_file
from skillgauge.sources import Source, find_homes, open_home, open_path
from skillgauge.sources.listing import home_of
from skillgauge.trends.versions import Version, pick_version, scripts_of, versions
from skillgauge.wording import note
from store.alerts import count_scored
from store.database import Store
from store.fixes import latest_runs, name_of, uses_with_ids
from store.history import texts_of
from store.registry import known_sources
from store.uses import evidence_of

P = ParamSpec("P")


def _refusing(action: Action) -> Callable[[Callable[P, Plan]], Callable[P, Plan]]:
    """A refusal that comes before there is a change to show is returned as a plan too."""

    def decorate(planner: Callable[P, Plan]) -> Callable[P, Plan]:
        @wraps(planner)
        def planned(*arguments: P.args, **options: P.kwargs) -> Plan:
            try:
                return planner(*arguments, **options)
            except RefusedError as refused:
                return Plan(action=action, title=refused.reason, refusal=refused.reason)

        return planned

    return decorate


@_refusing("fix")
def plan_fix(store: Store, settings: Settings, finding: Finding) -> Plan:
    if finding.state == "fixed":
        raise RefusedError(note("This finding is over or mended already."))
    if not can_be_fixed(finding):
        action = finding.action.render(settings.lang)
        raise RefusedError(
            note("This finding has no change that skillgauge can make. {action}", action=action)
        )
    if finding.change:
        plan = _patch(store, finding, finding.change)
    elif finding.job:
        plan = _detach(store, settings, finding, finding.job)
    elif finding.kind == "regression":
        plan = plan_revert(store, finding.skills[0])
    else:
        plan = _retire_dead_weight(store, settings, finding)
    plan.findings = list(dict.fromkeys([finding.id, *plan.findings]))
    if machines := sorted({use.origin for use in uses_with_ids(store, finding.seen_in) if use.origin}):
        theirs = excerpt(", ".join(machines))
        plan.cautions.append(note("Some of the evidence comes from other machines: {names}", names=theirs))
    return plan


@_refusing("revert")
def plan_revert(store: Store, key: str, wanted: str | None = None) -> Plan:
    """To the `wanted` version, or else to the last good one before that which is installed."""
    skill, texts = read_skill(_copies(store, key)[0][0]), texts_of(store, key)
    known = versions(points_of(store, key))
    present = _installed_version(known, texts, skill)
    faults = _findings_of_an_edit(store, key)
    if wanted:
        version = pick_version(known, wanted)
    else:
        version = _last_good(key, known[: known.index(present)] if present else known, faults)
    plan = _restoring(store, key, skill, version, texts.get(version.digest, ""))
    if not plan.edits:
        raise RefusedError(note("{skill} is at version {version} already.", skill=key, version=version.id))
    its_uses = {point.id for point in version.points}
    answered = [finding for finding in faults if its_uses.isdisjoint(finding.seen_in)]
    plan.findings = [finding.id for finding in answered]
    plan.watch = _watch_of_revert(store, key, present, version, answered)
    return plan


@_refusing("retire")
def plan_retire(store: Store, settings: Settings, keys: Sequence[str]) -> Plan:
    names = {key.partition("@")[0] for key in keys}

    def is_meant(skill: SkillFile) -> bool:
        return skill.name in names and not installed_keys(store, [skill]).keys().isdisjoint(keys)

    plan = retiring.plan_retire(keys, _homes(store, settings), is_meant)
    dead = (finding for finding in open_findings(store) if finding.kind == "dead_weight")
    plan.findings = [finding.id for finding in dead if set(keys) & set(finding.skills)]
    for key in keys:
        if count := count_scored(store, key):
            plan.cautions.append(note("{skill} has been used {count} time(s).", skill=key, count=count))
    return plan


@_refusing("undo")
def plan_undo(store: Store, wanted: str | None = None) -> Plan:
    """Of the latest change, or the latest with this id, finding or skill."""
    return applying.plan_undo(Journal(store.folder), wanted)


def apply_plan(store: Store, settings: Settings, plan: Plan, *, shown: str | None = None) -> Record:
    """`shown` is the `token` of the plan that the user agreed to. Raises `RefusedError` or `SourceError`."""
    if not plan.refusal and shown not in (None, plan.token):
        raise RefusedError(changed_meanwhile(", ".join(edit.path for edit in plan.edits)))
    with store.lock("fix"):
        record = applying.apply(Journal(store.folder), plan)
    with suppress(SourceError, StoreError):  # The change stands, and the next sweep will see it.
        check_installed(store, _homes(store, settings), thorough=True)
    return record


def _patch(store: Store, finding: Finding, change: Change) -> Plan:
    key = finding.skills[0]
    copies = _copies(store, key)
    plan = plan_patch(key, [folder for folder, _ in copies], change)
    for edit, (folder, found_in) in zip(plan.edits, copies, strict=True):
        if isinstance(edit, FileEdit) and not same_file(text_as_stored(read_skill(folder)), found_in):
            plan.refusal = note(
                "{path} has changed since this was found. Run `skillgauge scan`, and look again.",
                path=edit.path,
            )
    plan.watch = Watch(
        skill=key,
        before=usual(uses_with_ids(store, finding.seen_in)),
        stale=[d for d, text in texts_of(store, key).items() if same_file(text, copies[0][1])],
        command=change.new,
        faults=_faults(store, key, finding),
    )
    return plan


def _detach(store: Store, settings: Settings, finding: Finding, job: str) -> Plan:
    key = finding.skills[0]
    name = name_of(store, key)
    ran_in = {use.home for use in uses_with_ids(store, finding.seen_in) if not use.origin}
    homes = {home_of(h) for h in _homes(store, settings) if h.agent == "hermes" and str(h.path) in ran_in}
    plan = plan_detach(key, name, job, sorted(homes), on_demand=finding.kind == "unapplied")
    plan.watch = Watch(skill=key, job=job, before=usual_run(latest_runs(store, job)))
    return plan


def _retire_dead_weight(store: Store, settings: Settings, finding: Finding) -> Plan:
    """Only in the home that the finding is about."""
    homes = [h for h in _homes(store, settings) if finding_id(finding.kind, str(h.path)) == finding.id]
    return retiring.plan_retire(finding.skills, homes, lambda skill: skill.name in finding.skills)


def _findings_of_an_edit(store: Store, key: str) -> list[Finding]:
    """The open ones of this skill alone that going back to an earlier version may answer."""
    kinds = ("broken_step", "regression")
    return [finding for finding in open_findings(store) if finding.skills == [key] and finding.kind in kinds]


def _last_good(key: str, earlier: list[Version], findings: list[Finding]) -> Version:
    faulty = {use for finding in findings for use in finding.seen_in}
    if version := reverting.last_good(earlier, faulty):
        return version
    raise RefusedError(
        note("No earlier version of {skill} is known to be good. Name one with --to.", skill=key)
    )


def _restoring(store: Store, key: str, skill: SkillFile, version: Version, text: str) -> Plan:
    """From an exact copy of that version's files, or else from the `text` that history has of it."""
    copy = exact_copy(store, key, version)
    if copy and "SKILL.md" in copy.files:
        return reverting.plan_from_copy(key, skill, version, scripts_of(version), Copies(store.folder), copy)
    return reverting.plan_from_history(key, skill, version, scripts_of(version), text)


def _watch_of_revert(
    store: Store, key: str, present: Version | None, restored: Version, answered: list[Finding]
) -> Watch:
    """Where it answers only rises in cost or time, it has worked only if it saves."""
    return Watch(
        skill=key,
        before=usual(uses_with_ids(store, [point.id for point in present.points] if present else [])),
        stale=[present.digest] if present and present.digest != restored.digest else [],
        faults=[fault for finding in answered for fault in _faults(store, key, finding)],
        must_save=bool(answered) and all(map(_is_only_dearer, answered)),
    )


def _is_only_dearer(finding: Finding) -> bool:
    return finding.kind == "regression" and not finding.failed


def _copies(store: Store, key: str) -> list[tuple[Path, str]]:
    """Each real folder once, with the text that the findings were last held against."""
    copies = {os.path.realpath(folder): (folder, text) for folder, text in installed_copies(store, key)}
    if not copies:
        raise RefusedError(note("{skill} is not installed on this machine.", skill=key))
    return list(copies.values())


def _installed_version(known: list[Version], texts: dict[str, str], skill: SkillFile) -> Version | None:
    """The latest that has the text on disk and, as far as its scripts were seen, the same scripts."""
    text, scripts = text_as_stored(skill), scripts_digest(str(skill.folder), math.inf)
    for version in reversed(known):
        if scripts_of(version) in (None, scripts) and same_file(texts.get(version.digest, ""), text):
            return version
    return None


def _faults(store: Store, key: str, finding: Finding) -> list[str]:
    """The keys of the facts behind it, as its last use has them."""
    if not finding.seen_in:
        return []
    facts = evidence_of(store, finding.seen_in[-1]).facts
    return [fact.key for fact in facts if finding_id(finding.kind, key, fact.kind, fact.key) == finding.id]


def _homes(store: Store, settings: Settings) -> list[Source]:
    """The usual ones, and any that has been scanned."""
    scanned: list[Source] = []
    for path in filter(Path.is_dir, map(Path, known_sources(store))):
        with suppress(SourceError):  # Of an old Hermes home, only the folder of sessions is known.
            scanned += open_path(path) if path.name == "sessions" else [open_home(path)]
    return list({home.path: home for home in [*find_homes(settings), *scanned]}.values())
