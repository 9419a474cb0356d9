import pytest
from platformdirs import PlatformDirs

from journal import config


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("exclud = []", "Did you mean `exclude`?"),
        ("colour = 1", "unknown key `colour`"),
        ('sources = "~/x"', "`sources` must be a list"),
        ("min_user_messages = -1", "`min_user_messages` must be a whole number"),
        ("min_user_messages = true", "`min_user_messages` must be a whole number"),
        ("db = 5", "`db` needs text"),
        ('[aliases]\nold = "new"', "'old' is not one"),
        ("[prices.m]\nimput = 1", "`imput`"),
        ("[prices.m]\ninput = nan", "needs a number"),
        ("db = ", "not valid TOML"),
    ],
)
def test_a_mistake_is_named(journal, configure, home, text, named):
    configure(text)

    error = journal.refuses("ingest")

    assert named in error and str(home / "config.toml") in error


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_file_may_be_saved_in_any_usual_way(home, encoding, newline):
    text = f'# mine{newline}{newline}\tmachine  =  "büro"  {newline}min_user_messages=3'
    (home / "config.toml").write_bytes(text.encode(encoding))

    assert config.load()[4:6] == ("büro", 3)


def test_a_legacy_encoding_is_refused_by_line(journal, home):
    (home / "config.toml").write_bytes('\nmachine = "büro"'.encode("cp1252"))

    assert "line 2 is not UTF-8" in journal.refuses("list")


def test_the_option_beats_the_variable_which_beats_the_file(home, configure, monkeypatch):
    assert config.load().db.is_relative_to(home) and config.load().db.name == "journal.db"
    configure('db = "file.db"')
    assert config.load().db == home / "file.db"
    monkeypatch.setenv("JOURNAL_DB", "~/variable.db")
    assert config.load().db == home / "variable.db"
    assert config.load("option.db").db == home / "option.db"


@pytest.mark.parametrize("moved", [[], ["XDG_DATA_HOME", "XDG_CONFIG_HOME"]])
def test_the_defaults_are_the_platforms(home, monkeypatch, moved):
    monkeypatch.delenv("JOURNAL_CONFIG")
    for name in moved:
        monkeypatch.setenv(name, str(home / name))
    folders = PlatformDirs("journal", appauthor=False)

    assert config.load().db == folders.user_data_path / "journal.db"
    assert config.config_path() == folders.user_config_path / "config.toml"


def test_sources(home, configure, monkeypatch):
    assert config.load().sources == (home / ".claude/projects",)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "work"))
    assert config.load().sources == (home / "work/projects",)
    configure('sources = ["~/a", "b"]')
    assert config.load().sources == (home / "a", home / "b")
