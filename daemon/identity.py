"""Gives each skill its key, by holding it against the known skills of its name."""

from collections.abc import Iterable

from skillgauge.skills.catalog import SkillFile
from skillgauge.skills.document import digest
from skillgauge.skills.identity import Namesake, Sighting, free_key, most_alike, plugin_place
from store import skills
from store.database import Store


def assign_key(
    store: Store, name: str, version: str | None, text: str, folder: str | None, group: str = ""
) -> str:
    """Also remembers the folder, and the text under its digest, `version`."""
    key = _known_key(store, Sighting(name, version, text, folder, group))
    if key is None:
        key = free_key(name, folder or "", skills.keys_named(store, name))
        skills.add_skill(store, key, name)
    if folder:
        skills.add_folder(store, key, name, folder)
    if version:
        skills.add_version(store, key, version, text)
    return key


def installed_keys(store: Store, installed: Iterable[SkillFile]) -> dict[str, SkillFile]:
    """Installed skills by the key that their uses have, or would have."""
    keyed: dict[str, SkillFile] = {}
    taken, known = set(skills.known_keys(store)), skills.known_names(store)
    copies: dict[tuple[str, str], str] = {}
    for skill in installed:
        key = copies.get((skill.name, skill.text))
        if not key and skill.name in known:
            text = skill.canonical_text
            key = _known_key(store, Sighting(skill.name, digest(text), text, str(skill.folder)))
        if not key:
            key = free_key(skill.name, str(skill.folder), taken) if skill.name in taken else skill.name
        taken.add(key)
        if key not in keyed:
            keyed[key], copies[skill.name, skill.text] = skill, key
    return keyed


def _known_key(store: Store, skill: Sighting) -> str | None:
    """By its folder, else by its very text, else by likeness. None where it is a new one."""
    if skill.place and (key := _key_by_folder(store, skill.name, skill.place)):
        return key
    keys = skills.keys_named(store, skill.name)
    for key in keys:
        if skills.has_version(store, key, skill.digest):
            return key
    return most_alike(
        skill, (Namesake(key, skills.folders_of(store, key), skills.latest_text(store, key)) for key in keys)
    )


def _key_by_folder(store: Store, name: str, folder: str) -> str | None:
    if key := skills.key_at(store, name, folder):
        return key
    if place := plugin_place(folder):
        known = skills.folders_named(store, name)
        return next((key for other, key in known if plugin_place(other) == place), None)
    return None
