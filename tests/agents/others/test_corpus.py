"""The real sessions of the other agents, and the totals that a separate count gave for them."""

import json
import tarfile

import pytest

from tests.agents.others.writers import each
from tests.driver import CORPUS, Journal

PACKED = CORPUS.with_name("other-agents.tar.xz")
TOKENS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory, needs):
    needs(PACKED.is_file(), f"there is no {PACKED.name} beside the corpus")
    folder = tmp_path_factory.mktemp("other-agents")
    with tarfile.open(PACKED) as packed:
        packed.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def real(unpacked):
    journal = Journal(unpacked / "journal.db")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("HOME", "USERPROFILE"):
            patch.setenv(name, str(unpacked / "home"))
        journal.ok("sources", "add", "--all")
        assert journal.spawn("ingest", "--quiet", "--strict") == (0, "", "")
    return journal


@each()
def test_the_totals(writer, real, unpacked):
    expected = json.loads((unpacked / "totals.json").read_text())[writer.agent]

    totals = real.json("stats", "--agent", writer.agent)["totals"]
    kinds = real.column("SELECT kind FROM sessions WHERE agent = ?", writer.agent)

    counted = {name: totals[name] or 0 for name in ("prompts", "tool_calls", *TOKENS)}
    counted["failed_calls"] = (totals["failed_calls"] or 0) + (totals["declined_calls"] or 0)
    counted |= {"sessions": kinds.count("main"), "subagent_sessions": kinds.count("subagent")}
    assert counted == {name: expected[name] for name in counted}


def test_every_session_has_a_real_directory_and_a_title_that_was_typed(real):
    assert real.column("SELECT path FROM projects WHERE path NOT LIKE '/%'") == []
    assert real.column("SELECT title FROM sessions WHERE title GLOB '[<#]*'") == []


def test_every_subagent_whose_parent_is_there_is_linked_to_its_call(real):
    assert real.rows(
        """SELECT count(*), sum(id IN (SELECT subagent_id FROM tool_calls))
        FROM sessions WHERE root_id <> id"""
    ) == [(11, 11)]


def test_every_session_can_be_read(real):
    for session_id in real.column("SELECT id FROM sessions"):
        assert real.ok("export", session_id) and real.ok("show", session_id, "--outline")
