"""The figures that a separate script counted in the real transcripts."""

import re

import pytest

PROJECTS_UNDER = """SELECT DISTINCT path FROM sessions JOIN projects ON projects.id = project_id
    WHERE sessions.id IN (SELECT session_id FROM messages WHERE cwd LIKE ? || '%')"""


def test_sessions_and_tool_calls(corpus):
    assert corpus.value("SELECT count(*) FROM sessions WHERE kind = 'main'") == 138
    assert corpus.rows(
        """SELECT count(DISTINCT tool_use_id), count(DISTINCT tool_use_id) FILTER (WHERE is_error)
        FROM tool_calls"""
    ) == [(8135, 274)]


def test_tokens(corpus):
    names = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
    counted = [589_450, 4_482_807, 1_394_176_262, 28_371_418]
    totals = corpus.json("stats")["totals"]

    assert [corpus.value(f"SELECT sum({name}) FROM usage") for name in names] == counted
    assert [totals[name] for name in names] == counted
    assert totals["cost_usd"] == pytest.approx(1072, rel=0.03)


def test_damage(corpus):
    assert corpus.value("SELECT count(*) FROM damaged_lines") == 10
    assert corpus.column("SELECT type FROM record_types WHERE NOT is_known") == []


@pytest.mark.parametrize(
    ("worktrees", "project"),
    [
        ("/Users/dev4/projects/irrlicht/.claude/worktrees/", "/Users/dev4/projects/irrlicht"),
        ("/home/USER/projects/spotter-worktrees/", "/home/USER/projects/spotter"),
    ],
)
def test_worktrees(corpus, worktrees, project):
    assert corpus.column(PROJECTS_UNDER, worktrees) == [project]


def test_two_sessions_that_are_easy_to_misfile(corpus):
    assert corpus.json("show", "5b613073")["project_path"].count("/") > 2
    assert not corpus.json("show", "1e0a84da")["title"].startswith("/model")


def test_every_file_comes_back_byte_for_byte(corpus, corpus_projects, tmp_path):
    def contents(folder):
        return {(p.name, hash(p.read_bytes())) for p in folder.rglob("*") if p.is_file()}

    for id in corpus.listed("--all"):
        corpus.ok("restore", id, "--to", tmp_path / "restored")
    sessionless = corpus.column(
        "SELECT name FROM archive_files WHERE session_id NOT IN (SELECT id FROM sessions)"
    )

    expected = {one for one in contents(corpus_projects) if one[0] not in sessionless}
    assert len(expected) > 160 and contents(tmp_path / "restored") >= expected
    corpus.assert_sound()


@pytest.mark.parametrize("form", ["md", "html", "json", "events"])
def test_every_session_exports(corpus, tmp_path, form):
    saved = corpus.json("export", "--all", "--format", form, "--output-dir", tmp_path / "out")

    assert len({one["path"] for one in saved}) == len(corpus.listed("--all"))


def test_sessions_that_changed_a_file_have_a_subtitle(corpus):
    ((changed, subtitled),) = corpus.rows(
        "SELECT count(*), count(subtitle) FROM sessions WHERE files_changed"
    )

    assert changed > 50 and subtitled >= 0.95 * changed


def test_no_session_ends_on_what_it_was_about_to_do(corpus):
    ids = corpus.listed()
    endings = [corpus.json("show", id_, "--outline")["ending"] for id_ in ids]

    assert len(ids) == 71
    assert [
        text for text in endings if not text or re.search(r"(?i)let me (?!know)|:$", text)
    ] == []


def test_branches_add_up_to_the_whole(corpus):
    found = corpus.json("stats", "--by", "branch")

    for name in ("active_ms", "tool_calls", "output_tokens", "cost_usd"):
        assert sum(row[name] or 0 for row in found["rows"]) == pytest.approx(found["totals"][name])
