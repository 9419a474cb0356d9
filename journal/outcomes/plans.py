"""Naming a plan, and telling that two texts are one plan."""

import re

_HEADING = re.compile(r"^#+ +(?:Plan: *)?(\S.*)", re.MULTILINE)
_CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
# Headings that every plan has.
_SECTIONS = frozenset("plan|implementation plan|context|goal|overview|summary".split("|"))
_READ_CHARS = 4000
_COMPARED_CHARS = 200


def name(plan: str) -> str:
    """Return its first heading, or its first line of prose where that heading says nothing."""
    text = _CODE_BLOCK.sub("", plan[:_READ_CHARS])
    heading = _HEADING.search(text)
    if heading and heading[1].strip().lower() not in _SECTIONS:
        return heading[1].strip()
    lines = (line.strip() for line in text.split("\n"))
    return next((line.lstrip("-*0123456789. ") for line in lines if line[:1] not in "#"), "")


def are_same(one: str, other: str) -> bool:
    """A person may edit a plan before it is carried out, so only the starts are compared."""
    starts = ["".join(plan[:_READ_CHARS].split())[:_COMPARED_CHARS] for plan in (one, other)]
    return bool(starts[0]) and (starts[0] == starts[1] or name(one) == name(other) != "")
