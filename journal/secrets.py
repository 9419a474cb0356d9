"""Finding and masking credentials in text.

Each rule has a literal that must be present before its pattern is tried. Every repeat in a pattern
is bounded, or cannot be entered again from inside itself, so a scan takes linear time.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

# How much of a key stays visible, so that its owner can tell which one it is.
VISIBLE_PREFIX = 4
MASK = "[redacted]"

_PLACEHOLDER = (
    r"(?i)x{5}|\*{3}|\.{3}|…|example|placeholder|redacted|changeme|your[-_]|dummy|[-_]here$"
)
# Values that stand for a password in documentation and tests, and types that follow `password=`.
_STAND_INS = frozenset(
    "password passwd pass pwd secret token test none null nil true false undefined string str "
    "required optional foo bar empty value".split()
)


_PASSWORD = r"[pP](?:assw(?:or)?d|ASSW(?:OR)?D)"


class Finding(NamedTuple):
    kind: str
    start: int
    end: int
    masked: str


def _is_key(value: str) -> bool:
    return not re.search(_PLACEHOLDER, value)


def _is_random(value: str) -> bool:
    """Keys mix digits or cases; `sk-learn-model-selection` and `Bearer authentication` do not."""
    has_digit = any(char.isdigit() for char in value)
    return _is_key(value) and (has_digit or sum(char.isupper() for char in value) > 3)


def _is_password(value: str) -> bool:
    is_reference = re.match(
        r"[$%<{\[(#]|\s*[+,.]\s|[\w.]+[(\[]|[A-Za-z_]\w*(?:\.[A-Za-z_]+)+$|[A-Za-z_]+(?:\.[A-Za-z_]\w*)+$",
        value,
    )
    is_variable = re.fullmatch(r"(?i)[a-z_-]*(?:password|passwd|token|secret|pwd)[a-z_-]*", value)
    return _is_key(value) and not (is_reference or is_variable or value.lower() in _STAND_INS)


class _Rule(NamedTuple):
    kind: str
    literals: tuple[str, ...]
    pattern: str  # the secret is the group named `secret`, else the whole match
    is_real: Callable[[str], bool] = _is_key
    shows_prefix: bool = True


def _at_word_start(prefix: str, length: int) -> str:
    # Looking behind after the prefix lets the engine search for the prefix, which is far quicker.
    # An escaped newline or a URL's `%3D` ends in a letter, and is no part of a word.
    since = f".{{{length}}}"
    return rf"{prefix}(?:(?<![A-Za-z0-9_-]{since})|(?<=\\[nrt]{since})|(?<=%[0-9A-F]{{2}}{since}))"


_RULES = (
    _Rule(
        "private_key",
        ("PRIVATE KEY",),
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:[^-]|-(?!----)){40,12000}+(?:-----END [A-Z ]{0,40}-----)?",
        lambda value: re.search(r"[A-Za-z0-9+/]{16}", value) is not None,
        shows_prefix=False,
    ),
    _Rule("api_key", ("sk-",), _at_word_start("sk-", 3) + r"[A-Za-z0-9_-]{20,}", _is_random),
    _Rule("github_token", ("gh",), _at_word_start("gh[pousr]_", 4) + r"[A-Za-z0-9]{30,}"),
    _Rule("github_token", ("_pat_",), _at_word_start("github_pat_", 11) + r"\w{30,}"),
    _Rule(
        "aws_key", ("AKIA", "ASIA"), _at_word_start("A[KS]IA", 4) + r"[A-Z0-9]{16}(?![A-Za-z0-9])"
    ),
    _Rule(
        "aws_key",
        ("ccess_key", "CCESS_KEY", "AccessKey"),
        r"(?i)secret_?access_?key[\"' ]{0,3}[=:][\"' ]{0,3}(?P<secret>[A-Za-z0-9+/]{40})",
        shows_prefix=False,
    ),
    _Rule("slack_token", ("xox",), _at_word_start("xox[abeprs]-", 5) + r"[\w-]{10,}", _is_random),
    _Rule(
        "slack_token",
        ("hooks.slack",),
        r"hooks\.slack\.com/services/(?P<secret>T[A-Za-z0-9/]{20,200})",
    ),
    _Rule("google_key", ("AIza",), _at_word_start("AIza", 4) + r"[A-Za-z0-9_-]{30,}"),
    _Rule("google_key", ("GOCSPX-",), _at_word_start("GOCSPX-", 7) + r"[A-Za-z0-9_-]{20,}"),
    _Rule(
        "jwt",
        ("eyJ",),
        _at_word_start("eyJ", 3) + r"[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]{8,}",
    ),
    _Rule(
        "bearer_token",
        ("earer ", "EARER "),
        r"(?:Bearer|bearer|BEARER) {1,4}(?P<secret>[A-Za-z0-9._~+/-]{16,}=*)",
        _is_random,
    ),
    _Rule(
        "url_password",
        ("@",),
        r"://[^\s/:@\"']{0,200}+:(?P<secret>[^\s/\"']{3,200})@[\w\[]",
        _is_password,
        shows_prefix=False,
    ),
    _Rule(
        "password",
        ("assw", "ASSW"),
        # In quotes, which may be escaped. Else after `=`, up to a space or the next parameter.
        rf"""{_PASSWORD}(?:=(?![=>])|(?:\\?["'])?(?: = |=|: ?)(?P<quote>\\?["']))(?P<secret>"""
        r"(?(quote)(?:(?!(?P=quote))[^\n]){4,200}+(?=(?P=quote))"
        r"""|(?:[^\s"'`&;,)\\]|[&;](?![\s&"']|$|[\w ]{1,30}=)){4,200}))""",
        _is_password,
        shows_prefix=False,
    ),
    _Rule(
        "password",
        ("assw", "ASSW"),
        # A line of an INI or YAML file. Without a digit, it is more likely code or prose.
        rf"""{_PASSWORD}(?: = |: )(?P<secret>[^\s"'`{{}}()]{{6,200}}+)(?=\r?\n|$)""",
        lambda value: _is_password(value) and re.search("[0-9].*[^,;]$|[0-9]$", value) is not None,
        shows_prefix=False,
    ),
)


def _commonness(char: str) -> int:
    return f"XJKWYzV@xRIkw_{char}".index(char)


# Each literal, with its least common character.
_GATES = [
    (min(literal, key=_commonness), literal, rule) for rule in _RULES for literal in rule.literals
]


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.DOTALL)


def find(text: str) -> list[Finding]:
    """The secrets in `text`, in order and never overlapping."""
    found: list[Finding] = []
    # Looking for one character is many times quicker than looking for several.
    for rule in {rule for char, literal, rule in _GATES if char in text and literal in text}:
        found += _apply(rule, text)
    if len(found) < 2:
        return found
    kept: list[Finding] = []
    for finding in sorted(found, key=lambda finding: (finding.start, -finding.end, finding.kind)):
        if kept and finding.start < kept[-1].end:
            kept[-1] = kept[-1]._replace(end=max(finding.end, kept[-1].end))
        else:
            kept.append(finding)
    return kept


def _apply(rule: _Rule, text: str) -> list[Finding]:
    pattern = _compiled(rule.pattern)
    group = pattern.groupindex.get("secret", 0)
    return [
        Finding(
            rule.kind,
            *match.span(group),
            masked=match[group][: VISIBLE_PREFIX if rule.shows_prefix else 0] + MASK,
        )
        for match in pattern.finditer(text)
        if rule.is_real(match[group])
    ]


def mask(text: str, start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` with every secret replaced, even one that the slice cuts through."""
    end = len(text) if end is None else end
    pieces = []
    for finding in find(text):
        if finding.end > start and finding.start < end:
            pieces += [text[start : max(start, finding.start)], finding.masked]
            start = finding.end
    return "".join([*pieces, text[start:end]])
