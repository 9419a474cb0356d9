"""Keeping the vectors current."""

import pytest

from journal.semantic import embedding
from journal.semantic.encoder import Encoder
from journal.store import lock
from tests.driver import posix_only, wait_until

PUPPY, DESCRIPTION = "the puppy dug under the fence again", "dog escaping garden"


@pytest.fixture
def encoded(monkeypatch):
    """Lists the texts that the model is run on. Set `before` to act as each is about to be."""

    class Texts(list):
        before = staticmethod(lambda text: None)

    texts, encode = Texts(), Encoder.encode

    def spy(self, text):
        texts.before(text)
        texts.append(text)
        return encode(self, text)

    monkeypatch.setattr(Encoder, "encode", spy)
    return texts


def waiting(journal):
    status = journal.run("semantic", "status", "--json").json()
    return status["passages"] - status["embedded"]


def test_ingest_embeds_only_what_is_new(enabled, history, encoded):
    enabled.ingest(history.money.prompt(PUPPY))

    assert encoded == [PUPPY]
    assert enabled.found(DESCRIPTION) == [history.money.id]


def test_the_hook_leaves_embedding_to_the_next_ingest(enabled, history, encoded):
    enabled.hook(history.money.prompt(PUPPY))

    assert (encoded, waiting(enabled)) == ([], 1)
    assert enabled.found("puppy") == [history.money.id]
    assert waiting(enabled.ingest()) == 0


@posix_only
def test_the_watcher_embeds(enabled, history):
    with enabled.start("watch") as watcher:
        try:
            history.money.prompt(PUPPY).save()
            assert wait_until(lambda: enabled.found(DESCRIPTION)) == [history.money.id]
        finally:
            watcher.kill()


def test_the_writers_lock_is_free_while_the_model_runs(new, enabled, history, encoded):
    meanwhile = new().chat("an aardvark")
    encoded.before = lambda text: enabled.hook(meanwhile)

    enabled.ingest(history.money.prompt(PUPPY))

    assert encoded == [PUPPY] and meanwhile.id in enabled.listed()


def test_an_ingest_does_not_wait_for_another_that_is_embedding(enabled, history, encoded):
    with lock.held_for_embedding(enabled.db, 0):
        enabled.ingest(history.money.prompt(PUPPY))

    assert (encoded, enabled.found("puppy")) == ([], [history.money.id])


def test_it_starts_with_the_latest_and_goes_on_after_an_interruption(
    journal, history, model, encoded, monkeypatch
):
    def interrupt(text):
        if "sign in" in text:
            raise KeyboardInterrupt

    monkeypatch.setattr(embedding, "_BATCH_TEXTS", 1)
    encoded.before = interrupt
    stopped = journal.run("semantic", "enable", "--model", model)
    assert stopped.status == 130 and "Run it again to go on" in stopped.err

    outcome = journal.run("search", "--json", "japanese billing amounts")
    assert outcome.json()["results"][0]["session_id"] == history.money.id
    assert "`journal ingest` adds the rest" in outcome.err
    assert journal.found("sluggish python testing") == []

    encoded.before = lambda text: None
    encoded.clear()
    journal.ok("semantic", "enable")
    assert waiting(journal) == 0 and not any("yen" in text for text in encoded)


def test_vectors_survive_a_rebuild(enabled, history, encoded):
    before = enabled.rows("SELECT * FROM vectors ORDER BY text_key")

    enabled.ok("ingest", "--rebuild")

    assert (encoded, enabled.rows("SELECT * FROM vectors ORDER BY text_key")) == ([], before)
    assert enabled.found("sluggish python testing")[0] == history.slow.id


def test_forget_erases_a_sessions_vectors(new, enabled, history):
    others, gone = set(enabled.column("SELECT vector FROM vectors")), new().chat(PUPPY)
    (vector,) = set(enabled.ingest(gone).column("SELECT vector FROM vectors")) - others
    assert vector in enabled.bytes_on_disk()

    enabled.ok("forget", gone.id, "--yes")

    assert vector not in enabled.bytes_on_disk()
    assert set(enabled.column("SELECT vector FROM vectors")) == others


def test_a_session_forgotten_while_it_is_embedded_gets_no_vector(new, enabled, encoded):
    others, gone = enabled.column("SELECT vector FROM vectors"), new().chat(PUPPY)
    encoded.before = lambda text: enabled.spawn("forget", gone.id, "--yes")

    enabled.ingest(gone)

    assert (encoded, enabled.column("SELECT vector FROM vectors")) == ([PUPPY], others)


def test_the_journal_needs_no_extension_to_be_read(enabled):
    assert enabled.value("PRAGMA integrity_check") == "ok"
    assert enabled.column("SELECT DISTINCT length(vector) FROM vectors") == [384]
