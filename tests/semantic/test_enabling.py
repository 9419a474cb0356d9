"""`journal semantic`, and what happens where the model cannot be had."""

import sys

import pytest

from journal.semantic import model_files
from tests.driver import Journal

DESCRIPTION = "sluggish python testing"


def test_it_is_off_at_first(journal, history):
    assert journal.json("semantic")["enabled"] is False
    assert "is off" in journal.ok("semantic")
    assert journal.found(DESCRIPTION) == []


def test_it_says_what_it_would_download_and_asks(journal, history, hub):
    declined = journal.run("semantic", "enable", stdin="n\n")
    unanswered = journal.run("semantic", "enable")

    assert (declined.status, unanswered.status, hub.asked) == (1, 2, [])
    for fact in (model_files.NAME, "24 MB", "Apache-2.0", "127.0.0.1", "journal-model"):
        assert fact in declined.err
    assert "--yes" in unanswered.err


def test_it_fetches_one_revision_once_and_embeds_everything(journal, history, hub):
    journal.ok("semantic", "enable", stdin="y\n")
    journal.ok("semantic", "enable")

    start = f"/{model_files.NAME}/resolve/{model_files.REVISION}"
    assert hub.asked == [f"{start}/onnx/model_quantized.onnx", f"{start}/tokenizer.json"]
    status = journal.run("semantic", "status", "--json").json()
    assert (status["model"], status["problem"]) == (model_files.NAME, None)
    assert status["embedded"] == status["passages"] > 4
    assert journal.found(DESCRIPTION)[0] == history.slow.id


@pytest.mark.parametrize(
    ("alter", "cause"),
    [
        (lambda data: None, "Not Found"),
        (lambda data: data[:1000], "cut short"),
        (lambda data: data[:-1] + b"?", "hash is wrong"),
        (lambda data: data + b"more", "hash is wrong"),
    ],
    ids=["missing", "short", "altered", "long"],
)
def test_a_failed_download_leaves_nothing(journal, history, hub, alter, cause):
    hub.alter = alter

    outcome = journal.run("semantic", "enable", "--yes")

    assert outcome.status == 2 and cause in outcome.err.splitlines()[-1]
    assert not list(journal.db.with_name("journal-model").glob("*"))
    assert "is off" in journal.ok("semantic", "status")
    assert journal.found("pytest") == [history.slow.id]


def test_a_folder_without_a_model_is_named(journal, history, model, tmp_path):
    assert f"no model in {tmp_path}" in journal.refuses("semantic", "enable", "--model", tmp_path)


@pytest.mark.parametrize("name", ["model_quantized.onnx", "tokenizer.json"])
def test_a_file_that_is_no_model_is_refused(journal, history, own_model, name):
    (own_model / name).write_bytes(b"\xff not a model")

    error = journal.refuses("semantic", "enable", "--model", own_model)

    assert f"The model in {own_model} cannot be run" in error
    assert "is off" in journal.ok("semantic", "status")


def test_without_the_extra_the_remedy_is_named(journal, history, hub, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)

    assert "`semantic` extra" in journal.refuses("semantic", "enable", "--yes")
    assert hub.asked == []


@pytest.fixture(params=["`semantic` extra", "Cannot read the model's file", "is damaged"])
def cause(request, enabled, own_model, monkeypatch):
    """Makes the model unusable, and gives the words that must say why."""
    network = own_model / "model_quantized.onnx"
    if "extra" in request.param:
        monkeypatch.setitem(sys.modules, "onnxruntime", None)
    elif "damaged" in request.param:
        network.write_bytes(network.read_bytes()[:-1])
    else:
        network.unlink()
    return request.param


def test_without_a_usable_model_search_goes_on_with_words(journal, history, cause):
    outcome = journal.run("search", "--json", "password reset")

    (line,) = outcome.err.splitlines()
    assert cause in line and cause in outcome.json()["warning"]
    assert [one["session_id"] for one in outcome.json()["results"]] == [history.login.id]
    assert journal.run("search", "--json", "--no-semantic", "password reset").err == ""


def test_without_a_usable_model_ingest_goes_on_and_says_so_once(new, journal, cause):
    later = new().chat("a wombat ate the cables").save()

    assert cause in journal.run("ingest").err
    assert journal.run("ingest", "--quiet") == (0, "", "")
    assert later.id in journal.listed()
    assert cause in journal.checks()["search by meaning"]["details"][0]
    assert journal.run("semantic", "status").status == 1


def test_enabling_again_fetches_only_the_damaged_file(journal, history, hub):
    journal.ok("semantic", "enable", "--yes")
    journal.db.with_name("journal-model").joinpath("tokenizer.json").write_text("{}")

    journal.ok("semantic", "enable", "--yes")

    assert [path.rpartition("/")[2] for path in hub.asked[2:]] == ["tokenizer.json"]
    assert journal.found(DESCRIPTION)[0] == history.slow.id


def test_disabling_deletes_the_vectors_and_the_download(journal, history, hub):
    journal.ok("semantic", "enable", "--yes")

    assert "journal-model are deleted" in journal.run("semantic", "disable").err

    assert journal.value("SELECT count(*) FROM vectors") == 0
    assert not journal.db.with_name("journal-model").exists()
    assert journal.found(DESCRIPTION) == []


@pytest.mark.parametrize("name", ["journal-model", "elsewhere"])
def test_disabling_leaves_the_users_own_model(journal, history, own_model, name):
    own_model = own_model.rename(journal.db.with_name(name))
    journal.ok("semantic", "enable", "--model", own_model)

    journal.ok("semantic", "disable")
    journal.ok("semantic", "disable")

    assert model_files.to_fetch(own_model) == []


def test_a_backup_uses_the_journals_model_and_never_deletes_it(journal, history, hub):
    journal.ok("semantic", "enable", "--yes")
    backup = Journal(journal.db.with_suffix(".bak"))
    journal.ok("backup", backup.db)
    assert backup.found(DESCRIPTION) == [history.slow.id]

    backup.ok("semantic", "disable")

    assert journal.found(DESCRIPTION) == [history.slow.id]


@pytest.mark.parametrize(
    "name",
    [
        "moved",
        pytest.param(
            "caf\udce9", marks=pytest.mark.skipif(sys.platform != "linux", reason="not UTF-8")
        ),
    ],
    ids=ascii,
)
def test_the_download_moves_with_the_journals_folder(journal, history, hub, tmp_path, name):
    journal.ok("semantic", "enable", "--yes")

    moved = Journal(journal.db.parent.rename(tmp_path / name) / journal.db.name)

    assert moved.found(DESCRIPTION) == [history.slow.id]
