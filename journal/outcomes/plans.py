"""Naming a plan, and telling that two texts are one plan."""

from journal.agents.common import plan_markdown

# Headings that every plan has.
_SECTIONS = frozenset("plan|implementation plan|context|goal|overview|summary".split("|"))
_READ_CHARS = 4000
_COMPARED_CHARS = 200


def name(plan: str) -> str:
    """Return its first heading, or its first line of prose where that heading says nothing."""
    start = plan[:_READ_CHARS]
    heading = plan_markdown.heading(start).strip()
    if heading and heading.lower() not in _SECTIONS:
        return heading
    lines = (line.strip() for line in plan_markdown.without_code(start).split("\n"))
    return next((line.lstrip("-*0123456789. ") for line in lines if line[:1] not in "#"), "")


def are_same(one: str, other: str) -> bool:
    """A person may edit a plan before it is carried out, so only the starts are compared."""
    starts = ["".join(plan[:_READ_CHARS].split())[:_COMPARED_CHARS] for plan in (one, other)]
    return bool(starts[0]) and (starts[0] == starts[1] or name(one) == name(other) != "")
