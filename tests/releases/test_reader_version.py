"""The same bytes give the same rows, or else the reader's version is raised.

Without that, stored journals would never get a correction. `rows/` has a digest of each table for
each version of the parser and of Claude Code's reader. A new version's file is written by its
first run of this test.
"""

import json
from hashlib import sha256

from journal.agents import registry
from journal.model.version import PARSER_VERSION
from tests.driver import CORPUS
from tests.releases.samples import FIRST, HERE


def _digests(journal, columns):
    held = journal.derived_rows()
    return {
        table: sha256(
            repr(sorted(repr([row.get(name) for name in names]) for row in held[table])).encode()
        ).hexdigest()[:16]
        for table, names in columns.items()
    }


def _assert_pinned(journal, name):
    pin = HERE / "rows" / f"{name}-v{PARSER_VERSION}.{registry.default().version}.json"
    if not pin.exists():
        # A column that a migration adds later is no change to these.
        rows = journal.derived_rows(without=["machine"])
        columns = {table: list(held[0]) for table, held in rows.items() if held}
        pinned = {"columns": {t: " ".join(c) for t, c in columns.items()}}
        pin.write_text(json.dumps({**pinned, "rows": _digests(journal, columns)}, indent=1) + "\n")
        raise AssertionError(f"There was no {pin.name}. It is written now: commit it.")
    pinned = json.loads(pin.read_text())
    columns = {table: names.split() for table, names in pinned["columns"].items()}

    assert _digests(journal, columns) == pinned["rows"], "other rows: raise a version"


def test_the_invented_history(journal, home):
    FIRST.unpack_sources(home)

    _assert_pinned(journal.ingest(), "invented")


def test_the_corpus(corpus):
    _assert_pinned(corpus, f"corpus-{sha256(CORPUS.read_bytes()).hexdigest()[:8]}")
