"""Judging how grave a finding is. This only orders and counts findings: all are masked alike."""

import re
from enum import StrEnum
from itertools import pairwise

from journal.secrets import SecretKind


class Severity(StrEnum):
    """In order, the gravest first."""

    CRITICAL = "critical"  # a private key
    HIGH = "high"  # has the shape of a service's key
    MEDIUM = "medium"  # a password, or a token that tends to expire
    LOW = "low"  # probably a placeholder, a default or code


_PASSWORDS = (SecretKind.PASSWORD, SecretKind.URL_PASSWORD)
_SHORT_LIVED = (SecretKind.JWT, SecretKind.BEARER_TOKEN)
_MADE_UP_KEY = (
    r"(?i)(?<![a-z])(?:fake|test|mock|sample|demo|invalid|bogus|not-?real)(?![a-z])|(.)\1{7}"
)
# Words that stand for a password, and what services and tutorials come with.
_STOCK_PASSWORD = r"""(?xi)
    (?: [\W_]* (?: masked | hidden | removed | filtered | secrets? | pass(?:word|wd)? | pwd? | token
        | postgres(?:ql)? | mysql | mariadb | redis | mongo(?:db)? | rabbitmq | minio(?:admin)?
        | guest | root | admin | user | default | local | dev | test(?:ing)? | fake | mock | demo
        | sample | wrong | bad | invalid | stale | old | new | valid | correct | my | some | super
        | the | top | db | app | foo | bar | abc | hunter2 | s3cr[e3]t | p@ssw[o0]rd ) )++
    [\W_]* (?: 1 | 2 | 123 | 1234 | 12345 | 123456 )? [\W_]*
  | 1234 (?: 5 | 56 | 5678 )? | (.)\1+
"""
# A prompt such as `input("Password: ")` has a quote after the colon, so what is taken for its value
# is the code up to the next quote.
_CODE_OR_PROSE = r"^[\s),;\]}]|\s$"
# Keys that are typed by hand run through the alphabet or the digits.
_MAX_SHARE_IN_SEQUENCE = 0.5


def of(kind: str, value: str) -> Severity:
    if kind == SecretKind.PRIVATE_KEY:
        return Severity.CRITICAL
    if kind in _PASSWORDS:
        is_stock = re.fullmatch(_STOCK_PASSWORD, value) or re.search(_CODE_OR_PROSE, value)
        return Severity.LOW if is_stock else Severity.MEDIUM
    in_sequence = sum(ord(after) - ord(before) in (0, 1) for before, after in pairwise(value))
    if re.search(_MADE_UP_KEY, value) or in_sequence > len(value) * _MAX_SHARE_IN_SEQUENCE:
        return Severity.LOW
    return Severity.MEDIUM if kind in _SHORT_LIVED else Severity.HIGH
