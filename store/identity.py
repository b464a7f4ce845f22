"""Tells when two skills of one name are one skill: in another home, under another agent, or moved."""

import os
import re
import sqlite3

from skillgauge.skills.document import split_front
from store.database import Store

_IN_PLUGIN = re.compile(r"/plugins/cache/([^/]+/[^/]+)/[^/]+/(.+)")
_ALIKE = 0.4  # The share of their words that two texts of one skill have in common, at least.


def known_key(
    store: Store, name: str, digest: str | None, text: str, folder: str | None, group: str = ""
) -> str | None:
    """The key of the skill that this is, or None where it is a new one."""
    if folder and folder[0] == ".":  # Relative to a project that we don't know.
        folder = None
    if folder and (key := _key_by_folder(store, name, folder)):
        return key
    keys: list[str] = [
        key for (key,) in store.rows("SELECT key FROM skills WHERE name = ? ORDER BY rowid", name)
    ]
    for key in keys:
        if store.value("SELECT 1 FROM versions WHERE skill = ? AND digest = ?", key, digest):
            return key
    return _most_alike(store, keys, text, folder, group)


def _key_by_folder(store: Store, name: str, folder: str) -> str | None:
    if key := store.value("SELECT skill FROM skill_folders WHERE name = ? AND folder = ?", name, folder):
        return str(key)
    if place := _plugin_place(folder):
        query = "SELECT folder, skill FROM skill_folders WHERE name = ? ORDER BY rowid"
        for other, key in store.rows(query, name):
            if _plugin_place(other) == place:
                return str(key)
    return None


def _most_alike(store: Store, keys: list[str], text: str, folder: str | None, group: str) -> str | None:
    likeness = {}
    for key in keys:
        folders = [other for (other,) in store.rows("SELECT folder FROM skill_folders WHERE skill = ?", key)]
        latest = store.value("SELECT text FROM versions WHERE skill = ? ORDER BY rowid DESC LIMIT 1", key)
        alike = _likeness(text, latest or text)
        if not folder:  # Nothing says that it is another one.
            likeness[key] = alike + bool(group and any(f"/{group}/" in _slashed(other) for other in folders))
        elif not folders or (alike >= _ALIKE and not any(_side_by_side(folder, other) for other in folders)):
            likeness[key] = alike
    return max(likeness, key=likeness.__getitem__, default=None)


def assign_key(
    store: Store, name: str, digest: str | None, text: str, folder: str | None, group: str = ""
) -> str:
    key = known_key(store, name, digest, text, folder, group)
    if key is None:
        taken = {key for (key,) in store.rows("SELECT key FROM skills WHERE name = ?", name)}
        key = free_key(name, folder or "", taken)
        store.run("INSERT OR IGNORE INTO skills VALUES (?, ?)", key, name)
    if folder:
        store.run("INSERT OR IGNORE INTO skill_folders VALUES (?, ?, ?)", name, folder, key)
    if digest:
        store.run("INSERT OR IGNORE INTO versions (skill, digest, text) VALUES (?, ?, ?)", key, digest, text)
    return key


def free_key(name: str, folder: str, taken: set[str]) -> str:
    """The first of a name has the bare name, and later ones `name@place`."""
    folder = _IN_PLUGIN.sub(r"/\1", _slashed(folder))  # Named for the plugin, and not for its version.
    places = [part for part in reversed(folder.split("/")) if part not in ("", name, "skills")]
    return next(
        key
        for key in (name, *(f"{name}@{p}" for p in (*places, *range(2, len(taken) + 3))))
        if key not in taken
    )


def join_plugin_versions(connection: sqlite3.Connection) -> None:
    """A step of the upgrade: a plugin's skill that has a key for each version folder keeps only its first."""
    query = (
        "SELECT f.name, folder, skill FROM skill_folders f JOIN skills ON key = skill ORDER BY skills.rowid"
    )
    first: dict[tuple[str, str], str] = {}
    joined: dict[str, str] = {}
    with connection:
        for name, folder, key in connection.execute(query).fetchall():
            if place := _plugin_place(folder):
                kept = first.setdefault((name, place), key)
                if key not in joined and (kept := joined.get(kept, kept)) != key:
                    joined[key] = kept
                    _rename(connection, key, kept)


def _rename(connection: sqlite3.Connection, key: str, kept: str) -> None:
    """Where both have a row of one kind, such as the same version, the kept skill's stays."""
    tables = """SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c
        WHERE t.type = 'table' AND c.name = 'skill'"""
    connection.execute("UPDATE alerts SET json = json_set(json, '$.skill', ?) WHERE skill = ?", (kept, key))
    for (table,) in connection.execute(tables).fetchall():
        connection.execute(f"UPDATE OR IGNORE {table} SET skill = ? WHERE skill = ?", (kept, key))
        connection.execute(f"DELETE FROM {table} WHERE skill = ?", (key,))
    connection.execute("DELETE FROM skills WHERE key = ?", (key,))
    connection.execute("INSERT OR IGNORE INTO unexamined VALUES (?)", (kept,))


def _plugin_place(folder: str) -> str | None:
    """Its market, its plugin and its path in there, which stay as an update moves it to a new folder."""
    found = _IN_PLUGIN.search(_slashed(folder))
    return f"{found[1]}/{found[2]}" if found else None


def _slashed(folder: str) -> str:
    return folder.replace("\\", "/")


def _side_by_side(folder: str, other: str) -> bool:
    """Two folders under one skills root are two skills, unless the old one has been moved away."""
    same_root = _slashed(folder).rpartition("/skills/")[0] == _slashed(other).rpartition("/skills/")[0]
    return same_root and (os.path.isdir(other) or not os.path.isdir(folder))


def _likeness(one: str, other: str) -> float:
    """Of the bodies, since not every agent records the front matter."""
    first, second = (
        set(re.findall(r"[a-z0-9]+|[^\x00-\x7f]{2}", split_front(text)[1].lower())) for text in (one, other)
    )
    return len(first & second) / (len(first | second) or 1)
