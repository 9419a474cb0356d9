"""Giving vectors to the passages that lack them.

This takes far longer than an ingest, so it holds neither the writer's lock nor a transaction while
the model runs. Each batch is committed, and whatever stops it, the next run goes on from there.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from journal.errors import BusyError
from journal.model.keys import key_of
from journal.progress import Progress
from journal.semantic import encoder
from journal.store import database, lock, staleness, vectors
from journal.store.transactions import transaction
from journal.store.vectors import Model

# About a second's work.
_BATCH_TEXTS = 100

# Vectors by the hash of their text, by the number of their session.
_Batch = dict[int, dict[int, bytes]]


def catch_up(journal: Path, progress: Progress, *, wait: bool = False) -> None:
    """Embed the latest sessions first. Without `wait`, leave it to any process that is at it."""
    with database.reading(journal) as db:
        model = vectors.model(db)
        if not (model and vectors.counts(db, model).waiting):
            return
    with suppress(BusyError), lock.held_for_embedding(journal, lock.WAIT_SECONDS if wait else 0):
        for batch in _batches(journal, model, progress):
            with database.without_lock(journal) as db, transaction(db):
                if vectors.model(db) != model:
                    return
                for session, by_key in batch.items():
                    vectors.add(db, model, session, by_key)
        with database.without_lock(journal) as db, transaction(db):
            # A session that is being derived again will want its vectors back.
            if not any(one.failures == 0 for one in staleness.stale_sessions(db)):
                vectors.delete_unused(db)


def _batches(journal: Path, model: Model, progress: Progress) -> Iterator[_Batch]:
    loaded = encoder.load(model)
    with database.reading(journal) as db:
        waiting = vectors.waiting(db, model)
    progress.start("Embedding", sum(count for _, count in waiting))
    batch: _Batch = {}
    size = 0
    for session, count in waiting:
        with database.reading(journal) as db:
            texts = vectors.waiting_texts(db, model, session)
        progress.advance(max(count - len(texts), 0))
        for text in texts:
            batch.setdefault(session, {})[key_of(text)] = loaded.encode(text)
            progress.advance(1)
            size += 1
            if size == _BATCH_TEXTS:
                yield batch
                batch, size = {}, 0
    yield batch
