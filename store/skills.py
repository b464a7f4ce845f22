"""The skills that have been seen: their keys, the folders that they ran from, and their texts."""

from store.database import Store


def known_keys(store: Store) -> list[str]:
    """Oldest first."""
    return [key for (key,) in store.rows("SELECT key FROM skills ORDER BY rowid")]


def known_names(store: Store) -> set[str]:
    return {name for (name,) in store.rows("SELECT name FROM skills UNION SELECT name FROM skill_folders")}


def names_by_key(store: Store) -> dict[str, str]:
    return dict(store.rows("SELECT key, name FROM skills"))


def keys_named(store: Store, name: str) -> list[str]:
    """Oldest first."""
    return [key for (key,) in store.rows("SELECT key FROM skills WHERE name = ? ORDER BY rowid", name)]


def key_at(store: Store, name: str, folder: str) -> str | None:
    query = "SELECT skill FROM skill_folders WHERE name = ? AND folder = ?"
    key: str | None = store.value(query, name, folder)
    return key


def folders_named(store: Store, name: str) -> list[tuple[str, str]]:
    """Each with its skill's key, oldest first."""
    return store.rows("SELECT folder, skill FROM skill_folders WHERE name = ? ORDER BY rowid", name)


def folders_of(store: Store, key: str) -> list[str]:
    return [folder for (folder,) in store.rows("SELECT folder FROM skill_folders WHERE skill = ?", key)]


def used_folders(store: Store) -> list[str]:
    """Of the skills that have a scored use."""
    query = """SELECT DISTINCT folder FROM skill_folders AS known
        WHERE EXISTS (SELECT 1 FROM uses WHERE skill = known.skill AND skipped IS NULL)"""
    return [folder for (folder,) in store.rows(query)]


def installed_folders(store: Store) -> list[tuple[str, str, str]]:
    """The key, name and folder of each skill that the last sweep saw."""
    query = """SELECT coalesce(skill, name), name, folder
        FROM installed LEFT JOIN skill_folders USING (name, folder) WHERE name IS NOT NULL"""
    return store.rows(query)


def installed_texts(store: Store, key: str) -> list[tuple[str, str]]:
    """Each folder with its text, as the last sweep saw them. Those that the skill ran from come first."""
    query = """SELECT folder, text FROM installed LEFT JOIN skill_folders USING (name, folder)
        WHERE name = coalesce((SELECT name FROM skills WHERE key = ?1), ?1) AND coalesce(skill, ?1) = ?1
        ORDER BY skill IS NULL, folder"""
    return store.rows(query, key)


def has_version(store: Store, key: str, digest: str | None) -> bool:
    return bool(store.value("SELECT 1 FROM versions WHERE skill = ? AND digest = ?", key, digest))


def all_digests(store: Store) -> set[str]:
    return {digest for (digest,) in store.rows("SELECT digest FROM versions")}


def latest_text(store: Store, key: str) -> str | None:
    """The last to be seen for the first time."""
    query = "SELECT text FROM versions WHERE skill = ? ORDER BY rowid DESC LIMIT 1"
    text: str | None = store.value(query, key)
    return text


def text_last_run(store: Store, key: str) -> str | None:
    """On this machine."""
    query = """SELECT text FROM uses JOIN versions USING (skill)
        WHERE digest = skill_digest AND skill = ? AND origin IS NULL ORDER BY started_at DESC LIMIT 1"""
    text: str | None = store.value(query, key)
    return text


def add_skill(store: Store, key: str, name: str) -> None:
    store.run("INSERT OR IGNORE INTO skills VALUES (?, ?)", key, name)


def add_folder(store: Store, key: str, name: str, folder: str) -> None:
    store.run("INSERT OR IGNORE INTO skill_folders VALUES (?, ?, ?)", name, folder, key)


def add_version(store: Store, key: str, digest: str, text: str, first_at: float | None = None) -> None:
    query = "INSERT OR IGNORE INTO versions (skill, digest, text, first_at) VALUES (?, ?, ?, ?)"
    store.run(query, key, digest, text, first_at)
