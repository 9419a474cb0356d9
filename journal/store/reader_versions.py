"""Which versions of the parser and of each agent's reader made a journal's rows.

They hold for every session but those that are marked as outdated.
"""

import json
import sqlite3

from journal.agents import registry
from journal.model.version import PARSER_VERSION
from journal.store import journal_agents, journal_state
from journal.store.journal_state import StateKey

# An agent's version is stored only once it has been raised above this.
_FIRST_VERSION = 1


def are_recorded(db: sqlite3.Connection) -> bool:
    return journal_state.get(db, StateKey.PARSER_VERSION) is not None


def record_current(db: sqlite3.Connection) -> None:
    journal_state.put(db, StateKey.PARSER_VERSION, str(PARSER_VERSION))
    raised = {a.name: a.version for a in registry.every() if a.version != _FIRST_VERSION}
    journal_state.put(db, StateKey.AGENT_VERSIONS, json.dumps(raised))


def outdated_agents(db: sqlite3.Connection, *, with_rowless: bool = False) -> list[str]:
    """Name the agents whose rows an older release made, where no upgrade has begun yet.

    `with_rowless` adds those that have no rows, whose files a newer reader may understand.
    """
    parser = journal_state.get(db, StateKey.PARSER_VERSION)
    if parser is None:
        return []
    if parser != str(PARSER_VERSION):
        return registry.names()
    stored = _agent_versions(db)
    # Importing every agent takes a tenth of an ingest that finds nothing new.
    has_others = "SELECT 1 FROM archive_files WHERE agent <> ?"
    if not with_rowless:
        agents = journal_agents.loaded(db)
    elif db.execute(has_others, [registry.DEFAULT]).fetchone():
        agents = registry.every()
    else:
        agents = [registry.default(), *journal_agents.loaded(db)]
    return sorted({a.name for a in agents if a.version != stored.get(a.name, _FIRST_VERSION)})


def is_upgrading(db: sqlite3.Connection) -> bool:
    """Are sessions being derived again, or about to be?"""
    pending = (StateKey.IS_UPGRADING, StateKey.REINDEX_PENDING)
    return bool(outdated_agents(db)) or any(journal_state.get(db, key) for key in pending)


def is_from_newer_release(db: sqlite3.Connection) -> bool:
    parser = journal_state.get(db, StateKey.PARSER_VERSION) or ""
    return (parser.isdecimal() and int(parser) > PARSER_VERSION) or any(
        not registry.knows(name) or version > registry.get(name).version
        for name, version in _agent_versions(db).items()
    )


def _agent_versions(db: sqlite3.Connection) -> dict[str, int]:
    try:
        versions: dict[str, int] = json.loads(
            journal_state.get(db, StateKey.AGENT_VERSIONS) or "{}"
        )
    except ValueError:
        # The value is damaged. Deriving sessions again is all that this can cause.
        return {}
    return versions
