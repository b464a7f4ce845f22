"""Adds names to a list in a YAML file by cutting its text, so that comments and layout stay."""

import json
import re
from collections.abc import Sequence

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode


def with_names(text: str, section: str, key: str, names: Sequence[str], newline: str) -> str:
    """Makes the list, and its section, if need be. The caller checks what the result means."""
    root = yaml.compose(text, yaml.SafeLoader)
    words = [_scalar(name) for name in names]
    parent = child(root, section)
    if listed := child(parent, key):
        if isinstance(listed, ScalarNode) and listed.tag.endswith(":str") and listed.value:
            words.append(_scalar(listed.value))
        return with_first(text, listed, words, "[]", newline)
    entry = f"{key}: [{', '.join(words)}]"
    if parent:
        return with_first(text, parent, [entry], "{}", newline)
    if isinstance(root, MappingNode) and root.flow_style:
        return with_first(text, root, [f"{section}: {{{entry}}}"], "{}", newline)
    lines = [f"{section}:", f"  {key}:", *(f"    - {word}" for word in words)]
    return text + (newline if text and not text.endswith("\n") else "") + newline.join([*lines, ""])


def _scalar(name: str) -> str:
    is_plain = re.fullmatch(r"\w[\w.-]*", name) and yaml.safe_load(name) == name
    return name if is_plain else json.dumps(name, ensure_ascii=False)


def child(node: Node | None, key: str) -> Node | None:
    pairs = node.value if isinstance(node, MappingNode) else []
    return next((value for name, value in reversed(pairs) if name.value == key), None)


def with_first(text: str, node: Node, entries: Sequence[str], brackets: str, newline: str) -> str:
    """Before the first entry of a list or mapping, or in `brackets` in place of any other value."""
    start, end = node.start_mark.index, node.end_mark.index
    if not isinstance(node, MappingNode | SequenceNode) or not node.value:
        return (
            f"{text[:start]}{' ' * (start == end)}{brackets[0]}{', '.join(entries)}{brackets[1]}{text[end:]}"
        )
    at = (node.value[0] if isinstance(node, SequenceNode) else node.value[0][0]).start_mark.index
    indent = text[text.rfind("\n", 0, at) + 1 : at]  # With its dash.
    joint = ", " if node.flow_style else newline + indent
    return text[:at] + "".join(entry + joint for entry in entries) + text[at:]
