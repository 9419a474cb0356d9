"""Turning search by meaning on and off, and saying how it stands."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from journal.config import Config
from journal.errors import ModelError
from journal.ingest import deriving
from journal.model.kinds import ProblemKind
from journal.progress import Progress
from journal.semantic import embedding, encoder, model_files
from journal.store import database, machines, problems, reader_versions, vectors
from journal.store.transactions import transaction
from journal.store.vectors import Model


class Download(NamedTuple):
    """What is about to be fetched."""

    name: str
    revision: str
    licence: str
    hub: str
    size: int
    folder: Path


class Status(NamedTuple):
    enabled: bool
    model: str | None = None  # its name, or "custom"
    folder: str | None = None
    passages: int = 0
    embedded: int = 0
    problem: str | None = None  # why the model cannot be used


class Disabled(NamedTuple):
    was_on: bool
    deleted: Path | None = None  # the folder that the model was in


def enable(
    config: Config,
    folder: Path | None,
    may_download: Callable[[Download], bool],
    progress: Progress,
) -> Status | None:
    """Use the model in `folder`, else the one in use, else the pinned one. None means declined."""
    with database.reading(config.db) as db:
        model, is_upgrading = vectors.model(db), reader_versions.is_upgrading(db)
    encoder.require_libraries()
    if folder:
        model = model_files.in_folder(folder)
    elif model is None or _problem(model):
        if not _fetch(folder := vectors.download_folder(config.db), may_download, progress):
            return None
        model = model_files.in_folder(folder)._replace(is_downloaded=True)
    encoder.load(model).encode("This shows that it runs.")
    _set_model(config.db, model)
    if is_upgrading:
        # Sessions that an earlier release derived have no passages yet.
        with database.writing(config.db) as db, transaction(db):
            machine_id = machines.this_machine(db, config.machine)
            deriving.derive_stale(db, config, machine_id, deriving.StaleFilter(), progress=progress)
    embedding.catch_up(config.db, progress, wait=True)
    with database.reading(config.db) as db:
        return status(db)


def disable(journal: Path) -> Disabled:
    """Delete the vectors, and the model if it was downloaded for this journal."""
    with database.reading(journal) as db:
        model = vectors.model(db)
    _set_model(journal, None)
    folder = vectors.download_folder(journal)
    if not (model and model.is_downloaded and folder.is_dir()):
        return Disabled(was_on=model is not None)
    model_files.delete_fetched(folder)
    return Disabled(was_on=True, deleted=folder)


def status(db: sqlite3.Connection) -> Status:
    if (model := vectors.model(db)) is None:
        return Status(enabled=False)
    counts = vectors.counts(db, model)
    return Status(
        enabled=True,
        model=model_files.NAME if model_files.is_pinned(model) else "custom",
        folder=str(Path(model.tokenizer.path).parent),
        passages=counts.passages,
        embedded=counts.passages - counts.waiting,
        problem=_problem(model),
    )


def _fetch(folder: Path, may_download: Callable[[Download], bool], progress: Progress) -> bool:
    if wanted := model_files.to_fetch(folder):
        download = Download(
            name=model_files.NAME,
            revision=model_files.REVISION,
            licence=model_files.LICENCE,
            hub=model_files.hub(),
            size=sum(file.size for file in wanted),
            folder=folder,
        )
        if not may_download(download):
            return False
        model_files.fetch(wanted, folder, progress)
    return True


def _set_model(journal: Path, model: Model | None) -> None:
    with database.without_lock(journal) as db, transaction(db):
        vectors.set_model(db, model)
        problems.clear(db, ProblemKind.NO_MODEL)


def _problem(model: Model) -> str | None:
    try:
        encoder.load(model)
    except ModelError as error:
        return str(error)
    return None
