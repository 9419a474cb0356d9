"""The manual says what the product does."""

import re

import pytest

import journal as api
from journal import config
from journal.cli import app
from scripts import command_docs
from tests.driver import ROOT
from tests.releases.interface import documented_columns

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def examples(name, language):
    found = re.findall(rf"(?s)```{language}\n(.*?)```", page(name))
    assert found
    return found


def named(text):
    return set(re.findall(r"`(\w+)`", text))


def test_the_command_reference_is_current():
    assert page("commands.md") == command_docs.page(), "run `make docs`"


@pytest.mark.parametrize("command", app.COMMANDS)
def test_each_command_has_help_and_takes_a_journal(journal, command):
    usage, summary, *_ = journal.ok(command, "--help").split("\n\n")

    assert command in usage and summary.endswith(".")
    assert "--db" in journal.ok(*f"{command} --help".replace("cron", "cron status").split())


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for name, heading in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", path.read_text("utf-8")):
        target = path.parent / name if name else path
        assert target.is_file()
        if heading:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert heading in [title.lower().replace(" ", "-") for title in titles]


def test_the_readme_lists_every_page():
    table = (ROOT / "README.md").read_text("utf-8").partition("## Manual")[2]

    assert set(re.findall(r"\(docs/(.+?)\)", table)) == {path.name for path in PAGES[1:]}


def test_the_readme_examples_fit_a_screen():
    blocks = re.findall(r"(?s)```\w+\n(.*?)```", (ROOT / "README.md").read_text("utf-8"))
    lines = "".join(blocks).splitlines()

    assert len(lines) <= 20 and max(map(len, lines)) <= 100


def test_the_example_config_sets_every_key(configure):
    (example,) = examples("configuration.md", "toml")
    configure(example)

    assert [key for key, value in config.load()._asdict().items() if not value] == ["added_sources"]


def test_the_documented_columns_exist(journal):
    columns = [column.split(".") for column in documented_columns(page("schema.md"))]
    journal.ingest()

    assert len({table for table, _ in columns}) == 22
    for table, column in columns:
        assert column in journal.column("SELECT name FROM pragma_table_xinfo(?)", table)


def test_the_example_sql_has_rows(corpus):
    assert all(corpus.rows(sql) for sql in examples("schema.md", "sql"))


def test_the_python_example_runs_and_its_fields_exist(corpus, monkeypatch, capsys):
    monkeypatch.setenv("JOURNAL_DB", str(corpus.db))

    exec(*examples("python.md", "python"), {})

    assert "test" in capsys.readouterr().out
    for name, fields in re.findall(r"(?m)^\| `([A-Z]\w+)` \| (.*)", page("python.md")):
        assert named(fields) <= set(getattr(api, name)._fields)
