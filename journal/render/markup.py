"""Putting untrusted text into Markdown so that it stays text."""

import json
import re

from journal.text import printable

_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})(.*)")
_CODE_SPAN = r"(?<![`\\])(`+)(?!`).+?(?<!`)\1(?!`)"
# Outside code, these would become an HTML tag, a remote image or a script link.
_ACTIVE = re.compile(
    rf"{_CODE_SPAN}|\\.|<(?=[A-Za-z/!?])|!(?=\[)|(?<=\])[(:](?! ?(?:https?://|\w[\w./#-]*[)\s]))"
)


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable(text).strip(chr(10))}\n{fence}"


def code(text: str) -> str:
    text = " ".join(printable(text).split())
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " * ("`" in text)
    return f"{ticks}{pad}{text}{pad}{ticks}"


def inline(text: str) -> str:
    """One line of prose, whose code spans stay code."""
    return _inert(" ".join(printable(text).split()))


def block(text: str, demote_by: int = 0) -> str:
    """Markdown as written, made inert, and with any code block closed that it leaves open."""
    lines: list[str] = []
    open_fence = ""
    for line in printable(text).split("\n"):
        fence = _FENCE.match(line)
        if open_fence:
            if fence and fence[1].startswith(open_fence.lstrip()) and not fence[2].strip():
                open_fence = ""
        elif fence:
            open_fence = line[: fence.end(1)]
        else:
            line = _inert(
                re.sub("^#{1,6}(?= )", lambda m: "#" * min(len(m[0]) + demote_by, 6), line)
            )
        lines.append(line)
    return "\n".join([*lines, open_fence] if open_fence else lines)


def quote(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in block(text, 3).split("\n"))


def yaml_value(value: object) -> str:
    """JSON is YAML, once the characters that YAML will not take raw are escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub(
        "[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda m: f"\\u{ord(m[0]):04x}", text
    )


def _inert(line: str) -> str:
    return _ACTIVE.sub(lambda found: found[0] if len(found[0]) > 1 else f"\\{found[0]}", line)
