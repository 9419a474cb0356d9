"""What import-linter cannot see: knowledge that belongs in one place, written down in another."""

import ast
import re

import pytest

from tests.driver import ROOT

PACKAGE = ROOT / "journal"
# Each rule: a pattern, and the only files or folders whose literals may match it.
RULES = {
    "Claude Code's tools, keys and layout": (
        r"""^(Bash|MultiEdit|ExitPlanMode|Claude)$ | leafUuid | toolUseResult | CLAUDE_
        | cleanupPeriod | tool-results | ^/compact | popAll""",
        ["agents/claude_code"],
    ),
    "tools, keys and layouts that several agents have": (
        r"""^(Edit|Write|Read|TodoWrite)$ | file_path | old_string | sessionId | \.jsonl
        | (^|')agent-""",
        ["agents/"],
    ),
    **{
        f"the agent {name}": (rf"(?i)^\.?{name}\b(?!\ [a-z])", [f"agents/{name}"])
        for name in ("codex", "gemini", "opencode", "copilot", "pi", "cursor")
    },
    "committing": (r"^(BEGIN\ IMMEDIATE|COMMIT|ROLLBACK|SAVEPOINT)", ["store/transactions.py"]),
    "marking sessions as stale": (
        r"(INTO|UPDATE|DELETE\ FROM)\ stale_sessions",
        ["store/staleness.py"],
    ),
    "row id arithmetic": (r"\b(100000000|99999999)\b", ["store/row_ids.py"]),
    "encodings": (r"(?i)utf.?16|utf-8-sig", ["decoding.py"]),
}


def literals(path):
    """Its strings and numbers, without the docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    return [str(n.value) for n in nodes if isinstance(n, ast.Constant) and id(n) not in docstrings]


@pytest.fixture(scope="module")
def literals_by_file():
    return {path.relative_to(PACKAGE).as_posix(): literals(path) for path in PACKAGE.rglob("*.py")}


@pytest.mark.parametrize("rule", RULES)
def test_it_is_known_in_one_place(literals_by_file, rule):
    pattern, places = RULES[rule]

    elsewhere = [
        (file, text[:80])
        for file, texts in literals_by_file.items()
        for text in texts
        if re.search(pattern, text, re.VERBOSE) and not file.startswith(tuple(places))
    ]

    assert elsewhere == []
