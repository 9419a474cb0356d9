"""Finding and masking credentials in text.

Each rule has a literal that must be present before its pattern is tried. Every repeat in a pattern
is bounded, or cannot be entered again from inside itself, so a scan takes linear time.
"""

import re
from collections.abc import Callable
from enum import StrEnum
from functools import cache
from typing import NamedTuple

# This many characters of a key stay visible, so that its owner can tell which key it is.
VISIBLE_PREFIX = 4
MASK = "[redacted]"
# Reading this far sees the whole of any secret that starts within a line's worth of text.
SCANNED_CHARS = 16_000

_PLACEHOLDER = (
    r"(?i)x{5}|\*{3}|\.{3}|…|example|placeholder|redacted|changeme|your[-_]|dummy|[-_]here$"
)
# These stand for a password in documentation and tests, or are types that follow `password=`.
_DUMMY_PASSWORDS = frozenset(
    "password passwd pass pwd secret token test none null nil true false undefined string str "
    "required optional foo bar empty value".split()
)
_PASSWORD = r"[pP](?:assw(?:or)?d|ASSW(?:OR)?D)"


class SecretKind(StrEnum):
    PRIVATE_KEY = "private_key"
    API_KEY = "api_key"
    GITHUB_TOKEN = "github_token"
    AWS_KEY = "aws_key"
    SLACK_TOKEN = "slack_token"
    GOOGLE_KEY = "google_key"
    JWT = "jwt"
    BEARER_TOKEN = "bearer_token"
    URL_PASSWORD = "url_password"
    PASSWORD = "password"


class SecretMatch(NamedTuple):
    kind: SecretKind
    start: int
    end: int
    masked: str  # the text that replaces it


def _is_not_placeholder(value: str) -> bool:
    return not re.search(_PLACEHOLDER, value)


def _looks_random(value: str) -> bool:
    """Does it have digits or mixed case, unlike `sk-learn-model-selection` and other words?"""
    has_digit = any(char.isdigit() for char in value)
    return _is_not_placeholder(value) and (has_digit or sum(char.isupper() for char in value) > 3)


def _looks_like_password(value: str) -> bool:
    is_reference = re.match(
        r"[$%<{\[(#]|\s*[+,.]\s|[\w.]+[(\[]|[A-Za-z_]\w*(?:\.[A-Za-z_]+)+$|[A-Za-z_]+(?:\.[A-Za-z_]\w*)+$",
        value,
    )
    is_variable = re.fullmatch(r"(?i)[a-z_-]*(?:password|passwd|token|secret|pwd)[a-z_-]*", value)
    return _is_not_placeholder(value) and not (
        is_reference or is_variable or value.lower() in _DUMMY_PASSWORDS
    )


class _Rule(NamedTuple):
    kind: SecretKind
    literals: tuple[str, ...]  # the pattern is tried only on text that has one of these
    pattern: str  # the secret is the group named `secret`, or else the whole match
    is_real: Callable[[str], bool] = _is_not_placeholder
    shows_prefix: bool = True


def _at_word_start(prefix: str, length: int) -> str:
    """Return a pattern for `prefix`, which matches `length` characters, at a word's start."""
    # The lookbehind comes after the prefix so that the engine can scan for the prefix, which is far
    # quicker. An escaped newline or a URL's `%3D` ends in a letter, but is not part of a word.
    back = f".{{{length}}}"
    return rf"{prefix}(?:(?<![A-Za-z0-9_-]{back})|(?<=\\[nrt]{back})|(?<=%[0-9A-F]{{2}}{back}))"


_RULES = (
    _Rule(
        SecretKind.PRIVATE_KEY,
        ("PRIVATE KEY",),
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:[^-]|-(?!----)){40,12000}+(?:-----END [A-Z ]{0,40}-----)?",
        lambda value: re.search(r"[A-Za-z0-9+/]{16}", value) is not None,
        shows_prefix=False,
    ),
    _Rule(
        SecretKind.API_KEY,
        ("sk-",),
        _at_word_start("sk-", 3) + r"[A-Za-z0-9_-]{20,}",
        _looks_random,
    ),
    _Rule(SecretKind.API_KEY, ("k_live_",), _at_word_start("[sr]k_live_", 8) + r"[A-Za-z0-9]{16,}"),
    _Rule(SecretKind.GITHUB_TOKEN, ("gh",), _at_word_start("gh[pousr]_", 4) + r"[A-Za-z0-9]{30,}"),
    _Rule(SecretKind.GITHUB_TOKEN, ("_pat_",), _at_word_start("github_pat_", 11) + r"\w{30,}"),
    _Rule(
        SecretKind.AWS_KEY,
        ("AKIA", "ASIA"),
        _at_word_start("A[KS]IA", 4) + r"[A-Z0-9]{16}(?![A-Za-z0-9])",
    ),
    _Rule(
        SecretKind.AWS_KEY,
        ("ccess_key", "CCESS_KEY", "AccessKey"),
        r"(?i)secret_?access_?key[\"' ]{0,3}[=:][\"' ]{0,3}(?P<secret>[A-Za-z0-9+/]{40})",
        shows_prefix=False,
    ),
    _Rule(
        SecretKind.SLACK_TOKEN,
        ("xox",),
        _at_word_start("xox[abeprs]-", 5) + r"[\w-]{10,}",
        _looks_random,
    ),
    _Rule(
        SecretKind.SLACK_TOKEN,
        ("hooks.slack",),
        r"hooks\.slack\.com/services/(?P<secret>T[A-Za-z0-9/]{20,200})",
    ),
    _Rule(SecretKind.GOOGLE_KEY, ("AIza",), _at_word_start("AIza", 4) + r"[A-Za-z0-9_-]{30,}"),
    _Rule(
        SecretKind.GOOGLE_KEY, ("GOCSPX-",), _at_word_start("GOCSPX-", 7) + r"[A-Za-z0-9_-]{20,}"
    ),
    _Rule(
        SecretKind.JWT,
        ("eyJ",),
        _at_word_start("eyJ", 3) + r"[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]{8,}",
    ),
    _Rule(
        SecretKind.BEARER_TOKEN,
        ("earer ", "EARER "),
        r"(?:Bearer|bearer|BEARER) {1,4}(?P<secret>[A-Za-z0-9._~+/-]{16,}=*)",
        _looks_random,
    ),
    _Rule(
        SecretKind.URL_PASSWORD,
        ("@",),
        r"://[^\s/:@\"']{0,200}+:(?P<secret>[^\s/\"']{3,200})@[\w\[]",
        _looks_like_password,
        shows_prefix=False,
    ),
    _Rule(
        SecretKind.PASSWORD,
        ("assw", "ASSW"),
        # The value is in quotes, which may be escaped. Or else it follows `=`, and runs up to a
        # space or the next parameter.
        rf"""{_PASSWORD}(?:=(?![=>])|(?:\\?["'])?(?: = |=|: ?)(?P<quote>\\?["']))(?P<secret>"""
        r"(?(quote)(?:(?!(?P=quote))[^\n]){4,200}+(?=(?P=quote))"
        r"""|(?:[^\s"'`&;,)\\]|[&;](?![\s&"']|$|[\w ]{1,30}=)){4,200}))""",
        _looks_like_password,
        shows_prefix=False,
    ),
    _Rule(
        SecretKind.PASSWORD,
        ("assw", "ASSW"),
        # This is Markdown, as a reply has it.
        rf"{_PASSWORD}(?:\*\*:|:\*\*|:) `(?P<secret>[^\s`]{{6,200}}+)`",
        lambda value: _looks_like_password(value) and re.search("[0-9]", value) is not None,
        shows_prefix=False,
    ),
    _Rule(
        SecretKind.PASSWORD,
        ("assw", "ASSW"),
        # This is a line of INI or YAML. A value without a digit is more likely code or prose.
        rf"""{_PASSWORD}(?: = |: )(?P<secret>[^\s"'`{{}}()]{{6,200}}+)(?=\r?\n|$)""",
        lambda value: (
            _looks_like_password(value) and re.search("[0-9].*[^,;]$|[0-9]$", value) is not None
        ),
        shows_prefix=False,
    ),
)


def _commonness(char: str) -> int:
    """Rank a character by how common it is in transcripts. The listed ones are the rarest."""
    return f"XJKWYzV@xRIkw_{char}".index(char)


def _group_literals() -> list[tuple[str, list[tuple[str, list[_Rule]]]]]:
    """Group the rules by their literals, and those by their rarest characters."""
    groups: dict[str, dict[str, list[_Rule]]] = {}
    for rule in _RULES:
        for literal in rule.literals:
            groups.setdefault(min(literal, key=_commonness), {}).setdefault(literal, []).append(
                rule
            )
    return [(char, list(literals.items())) for char, literals in groups.items()]


_PREFILTERS = _group_literals()


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.DOTALL)


def find(text: str) -> list[SecretMatch]:
    """Return the secrets in `text`, in order. Secrets that overlap are merged into one."""
    found: list[SecretMatch] = []
    # Looking for one character is many times quicker than looking for several.
    possible: list[_Rule] = []
    for char, literals in _PREFILTERS:
        if char in text:
            for literal, rules in literals:
                if literal in text:
                    possible += rules
    if not possible:
        return found
    for rule in set(possible):
        found += _find_with_rule(rule, text)
    if len(found) < 2:
        return found
    kept: list[SecretMatch] = []
    for secret in sorted(found, key=lambda secret: (secret.start, -secret.end, secret.kind)):
        if kept and secret.start < kept[-1].end:
            kept[-1] = kept[-1]._replace(end=max(secret.end, kept[-1].end))
        else:
            kept.append(secret)
    return kept


def _find_with_rule(rule: _Rule, text: str) -> list[SecretMatch]:
    pattern = _compiled(rule.pattern)
    group = pattern.groupindex.get("secret", 0)
    return [
        SecretMatch(
            kind=rule.kind,
            start=match.start(group),
            end=match.end(group),
            masked=match[group][: VISIBLE_PREFIX if rule.shows_prefix else 0] + MASK,
        )
        for match in pattern.finditer(text)
        if rule.is_real(match[group])
    ]


def mask(text: str, start: int = 0, end: int | None = None, *, keeps_lines: bool = False) -> str:
    """Return `text[start:end]` with every secret masked, even one that the slice cuts through.

    With `keeps_lines`, a key of several lines leaves its line breaks, so later lines keep their
    numbers.
    """
    end = len(text) if end is None else end
    pieces = []
    for secret in find(text):
        if secret.end > start and secret.start < end:
            pieces += [text[start : max(start, secret.start)], secret.masked]
            if keeps_lines:
                hidden = text.count("\n", max(start, secret.start), min(end, secret.end))
                pieces.append("\n" * (hidden - secret.masked.count("\n")))
            start = secret.end
    return "".join([*pieces, text[start:end]])
