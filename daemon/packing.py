"""Makes ready what is yet to be pushed to the team's server."""

import secrets
from collections import defaultdict
from typing import NamedTuple

import msgspec

from skillgauge.results import Use
from skillgauge.team.parcel import pack, pack_totals
from skillgauge.team.server import Outgoing
from store import team
from store.database import Store
from store.findings import version_text
from store.results import use_by_id
from store.skills import folders_named
from store.spend import own_lines
from store.uses import evidence_of

_AT_ONCE = 500


class Load(NamedTuple):
    """`upto` is what to strike off once the server has the rest."""

    upto: int
    uses: list[Outgoing]
    texts: dict[tuple[str, str], str]
    forgotten: list[str]
    totals: list[Outgoing]


def next_load(store: Store, *, share_text: bool) -> Load | None:
    if not (rows := team.unpushed(store, _AT_ONCE)):
        return None
    keys: defaultdict[str, set[str]] = defaultdict(set)
    for _, kind, key in rows:
        keys[kind].add(key)
    totals = [_totals(store, key, share_text=share_text) for key in keys["session"]]
    load = Load(upto=rows[-1][0], uses=[], texts={}, forgotten=sorted(keys["forgotten"]), totals=totals)
    for key in keys["use"]:
        use = use_by_id(store, key)
        if not use or use.origin is not None:  # Ours is gone.
            load.uses.append(Outgoing(key))
        elif use.settled and use.skipped != "opt_out":
            load.uses.append(_packed(store, use, share_text=share_text))
            _add_text(store, use, load.texts)
    return load


def _add_text(store: Store, use: Use, texts: dict[tuple[str, str], str]) -> None:
    """Of the version that ran, once for all its uses."""
    version = (use.skill_name, use.skill_digest or "")
    if version not in texts and (text := version_text(store, use.skill, use.skill_digest)):
        texts[version] = text


def _packed(store: Store, use: Use, *, share_text: bool) -> Outgoing:
    folder = next((folder for folder, key in folders_named(store, use.skill_name) if key == use.skill), None)
    body = msgspec.json.encode(pack(use, evidence_of(store, use.id), folder, share_text=share_text))
    return Outgoing(use.id, use.conversation, use.skill_name, use.skill_digest, body.decode())


def _totals(store: Store, key: str, *, share_text: bool) -> Outgoing:
    agent, _, conversation = key.partition(":")
    lines, run = own_lines(store, agent, conversation), team.own_run(store, agent, conversation)
    if not (lines or run):
        return Outgoing(key, conversation, kind="session")
    body = msgspec.json.encode(pack_totals(lines, run, _salt(store), share_text=share_text))
    return Outgoing(key, conversation, body=body.decode(), kind="session")


def _salt(store: Store) -> str:
    """Made on first use. Without one, a name could be guessed from its label."""
    if not store.get("team_salt"):
        store.set("team_salt", secrets.token_hex())
    return str(store.get("team_salt"))
