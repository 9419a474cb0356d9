"""Reading the Markdown of a plan."""

import re

_HEADING = re.compile(r"^#+ +(?:Plan: *)?(\S.*)", re.MULTILINE)
_CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)


def without_code(plan: str) -> str:
    return _CODE_BLOCK.sub("", plan)


def heading(plan: str) -> str:
    """Return its first heading outside code, or "" if it has none."""
    found = _HEADING.search(without_code(plan))
    return found[1] if found else ""
