"""A step of the upgrade from format 6, where a plugin's skill had a key for each version's folder."""

import re
import sqlite3

# A market, a plugin, its version and a path in it, as format 7 reads them whatever later rules say.
_IN_PLUGIN = re.compile(r"/plugins/cache/([^/]+/[^/]+)/[^/]+/(.+)")


def join_plugin_versions(connection: sqlite3.Connection) -> None:
    """Each such skill keeps only its first key."""
    query = (
        "SELECT f.name, folder, skill FROM skill_folders f JOIN skills ON key = skill ORDER BY skills.rowid"
    )
    first: dict[tuple[str, ...], str] = {}
    joined: dict[str, str] = {}
    with connection:
        for name, folder, key in connection.execute(query).fetchall():
            place = _IN_PLUGIN.search(folder.replace("\\", "/"))
            if not place:
                continue
            kept = first.setdefault((name, *place.groups()), key)
            kept = joined.get(kept, kept)  # That may itself have been joined to another.
            if key not in joined and kept != key:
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
