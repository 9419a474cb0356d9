"""The model's files: the ones that journal fetches, and those in a folder of the user's."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from journal import files
from journal.errors import ModelError
from journal.progress import Progress
from journal.store.vectors import Model, ModelFile

NAME = "Xenova/all-MiniLM-L6-v2"
LICENCE = "Apache-2.0"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
# Raise this when the same files would give other vectors for the same text.
_ENCODING_VERSION = 1
_TIMEOUT_SECONDS = 60
_BLOCK_BYTES = 2**16


class PinnedFile(NamedTuple):
    remote: str  # its path in the model's repository
    size: int
    sha256: str

    def path_in(self, folder: Path) -> Path:
        return folder / self.remote.rpartition("/")[2]


NETWORK = PinnedFile(
    "onnx/model_quantized.onnx",
    22_972_370,
    "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
)
TOKENIZER = PinnedFile(
    "tokenizer.json", 711_661, "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"
)


def hub() -> str:
    """Return the address of huggingface.co, or of the mirror that its own clients would use."""
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def is_pinned(model: Model) -> bool:
    return (model.network.sha256, model.tokenizer.sha256) == (NETWORK.sha256, TOKENIZER.sha256)


def to_fetch(folder: Path) -> list[PinnedFile]:
    """List the pinned files that the folder lacks, or has in a damaged state."""
    return [
        file
        for file in (NETWORK, TOKENIZER)
        if not (file.path_in(folder).is_file() and _sha256(file.path_in(folder)) == file.sha256)
    ]


def fetch(wanted: list[PinnedFile], folder: Path, progress: Progress) -> None:
    """A file gets its name only once it is whole and has the right hash."""
    progress.start("Fetching", sum(file.size for file in wanted))
    for file in wanted:
        files.write(file.path_in(folder), _download(file, progress), overwrite=True)


def in_folder(folder: Path) -> Model:
    """Describe the model in a folder, which may be laid out as its repository is."""
    names = ("model_quantized.onnx", "model.onnx")
    networks = [place / name for name in names for place in (folder, folder / "onnx")]
    network, tokenizer = next(filter(Path.is_file, networks), None), TOKENIZER.path_in(folder)
    if not (network and tokenizer.is_file()):
        raise ModelError(
            f"There is no model in {folder}. It needs {TOKENIZER.remote}, and {' or '.join(names)}."
        )
    first, second = (ModelFile(str(path), _sha256(path)) for path in (network, tokenizer))
    return Model(f"{first.sha256[:8]}{second.sha256[:8]}.{_ENCODING_VERSION}", first, second)


def delete_fetched(folder: Path) -> None:
    for file in (NETWORK, TOKENIZER):
        file.path_in(folder).unlink(missing_ok=True)
    if folder.is_dir() and not any(folder.iterdir()):
        folder.rmdir()


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _download(file: PinnedFile, progress: Progress) -> Iterator[bytes]:
    from http.client import HTTPException
    from urllib.request import urlopen

    address = f"{hub()}/{NAME}/resolve/{REVISION}/{file.remote}"
    digest, size = hashlib.sha256(), 0
    try:
        with urlopen(address, timeout=_TIMEOUT_SECONDS) as response:
            while size <= file.size and (block := response.read(_BLOCK_BYTES)):
                digest.update(block)
                size += len(block)
                progress.advance(len(block))
                yield block
    except (OSError, HTTPException, ValueError) as error:
        reason = getattr(error, "reason", None) or error
        raise _failed(address, getattr(reason, "strerror", None) or str(reason)) from error
    if digest.hexdigest() != file.sha256:
        raise _failed(address, "it was cut short" if size < file.size else "its hash is wrong")


def _failed(address: str, reason: str) -> ModelError:
    return ModelError(
        f"Cannot download {address}: {reason}. Try again, or give a copy with --model."
    )
