from datetime import date

import pytest

from journal.query import dates


def set_today(monkeypatch, today):
    class FixedDate(date):
        @classmethod
        def today(cls):
            return today

    monkeypatch.setattr(dates, "date", FixedDate)


@pytest.fixture
def pair(new, journal):
    app = new(cwd="/home/you/app", at="2026-03-01T23:30:00Z").chat().using(gitBranch="fix").chat()
    api = new(cwd="/x/api", at="2026-03-05T10:00:00Z").chat()
    journal.ingest(app, api)
    return app.id, api.id


@pytest.mark.parametrize(
    "arguments",
    [
        ["--project", "app"],
        ["--project", "/home/you/app"],
        ["--project", "/home/you/app/src"],
        ["--project", "-home-you-app"],
        ["--project=-home-you-app"],
        ["--branch", "fix"],
        ["--branch", "f*"],
        ["--branch", "[ef]i?"],
        ["--until", "2026-03-01"],
    ],
    ids=" ".join,
)
def test_a_filter_serves_list_and_search_alike(journal, pair, arguments):
    assert journal.listed(*arguments) == journal.found("build", *arguments) == [pair[0]]


def test_any_branch_matches_and_the_last_is_stored(journal, pair):
    assert journal.listed("--branch", "main") == [pair[1], pair[0]]
    assert journal.session(pair[0]).git_branch == "fix"


def test_days_are_local(journal, pair, time_zone):
    assert journal.listed("--since", "2026-03-02") == [pair[1]]

    time_zone("Asia/Tokyo")

    assert len(journal.listed("--since", "2026-03-02")) == 2


def test_here(new, journal, pair, tmp_path, monkeypatch):
    for folder in (".git", "src"):
        (tmp_path / "repo" / folder).mkdir(parents=True)
    local = new(cwd=tmp_path / "repo").chat()
    monkeypatch.chdir(tmp_path / "repo/src")

    assert journal.ingest(local).listed("--here") == [local.id]


def test_mistakes_are_named(journal, pair):
    assert "Did you mean app?" in journal.refuses("list", "--project", "apps", status=1)
    assert "'soon' is not a date" in journal.refuses("list", "--since", "soon")


def test_an_id_is_any_unique_prefix(journal, pair):
    ambiguous = journal.run("show", "0000")

    assert journal.json("show", "00000001")["id"] == pair[0]
    assert ambiguous.status == 2 and all(id in ambiguous.err for id in pair)
    assert "No session" in journal.refuses("show", "%", status=1)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("today", "2026-03-31"),
        ("yesterday", "2026-03-30"),
        ("Tuesday", "2026-03-31"),
        ("wednesday", "2026-03-25"),
        ("3d", "2026-03-28"),
        ("2w", "2026-03-17"),
        ("1m", "2026-02-28"),
        ("6m", "2025-09-30"),
    ],
)
def test_days_as_people_name_them(monkeypatch, text, day):
    set_today(monkeypatch, date(2026, 3, 31))

    assert str(dates.day(text)) == day
