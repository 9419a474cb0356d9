"""Running the model: from a text to its vector."""

import hashlib
import os
import re
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from journal.errors import ModelError
from journal.store.vectors import Model, ModelFile

# Time grows with a passage's length, and its first lines say what it is about.
MAX_TOKENS = 128
_LIBRARIES = ("numpy", "onnxruntime", "tokenizers")
_FETCH_AGAIN = "Run `journal semantic enable`."
# The first piece of a word that the model knows only in pieces must be this long to mean anything.
_MIN_STEM_CHARS = 4
# These would use up the tokens, and say little.
_NOT_PROSE = (
    r"(?s)```.*?(```|$)"  # code blocks
    r"|https?://\S+|</?[\w-]+>|\b(?=[a-f]*[0-9])[0-9a-f]{7,}\b"  # addresses, tags and hashes
    r"|(?<![\w.])/(?:[\w.@-]+/)+"  # the folders of an absolute path
    r"|[*`#|>_]+|[-=]{2,}|[─-╿]+"  # Markdown and rules
)


class Encoder:
    def __init__(self, network: bytes, tokenizer: str) -> None:
        # onnxruntime reports to its makers unless this is set before it is first imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        import tokenizers

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # More threads would use more CPU time in all, for texts this short.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
        self._inputs = [one.name for one in self._session.get_inputs()]
        editable = tokenizers.Tokenizer.from_str(tokenizer)
        editable.padding, editable.truncation = None, tokenizers.Truncation(max_length=MAX_TOKENS)
        self._tokenizer = editable.compile()

    def encode(self, text: str) -> bytes:
        """Return the direction of the text's meaning, as one signed byte for each dimension."""
        import numpy

        ids = numpy.array([self._tokenizer.encode(_prose(text)).ids], dtype=numpy.int64)
        given: dict[str, Any] = {
            "input_ids": ids,
            "attention_mask": numpy.ones_like(ids),
            "token_type_ids": numpy.zeros_like(ids),
        }
        try:
            by_token, *_ = self._session.run(None, {name: given[name] for name in self._inputs})
            mean = by_token.reshape(-1, by_token.shape[-1]).mean(axis=0)
        except Exception as error:  # onnxruntime's errors have no common class.
            raise _cannot_run(error) from error
        return bytes(numpy.rint(mean * (127 / (abs(mean).max() or 1))).astype(numpy.int8).tobytes())

    def knows(self, word: str) -> bool:
        """Is this a word that the model has learnt, or one with an ending?"""
        first, *rest = self._tokenizer.encode(word, add_special_tokens=False).ids or [0]
        stem = self._tokenizer.decode([first]).strip()
        return stem == word or (bool(rest) and len(stem) >= max(_MIN_STEM_CHARS, len(word) / 2))


def require_libraries() -> None:
    if missing := [name for name in _LIBRARIES if find_spec(name) is None]:
        raise ModelError(
            f"Search by meaning needs {', '.join(missing)}. Install journal with its `semantic` "
            "extra: `pipx install --force '.[mcp,semantic]'` in a clone. If pip finds no "
            "onnxruntime, that has no build for this Python yet: install with an earlier one."
        )


def load(model: Model) -> Encoder:
    """Return the model ready to run, once its files have passed their checks."""
    require_libraries()
    try:
        # A server keeps the model loaded for as long as its files stay the same.
        changed = tuple(os.stat(file.path).st_mtime_ns for file in (model.network, model.tokenizer))
        return _load(model, changed)
    except OSError as error:
        raise ModelError(
            f"Cannot read the model's file {error.filename}: {error.strerror}. {_FETCH_AGAIN}"
        ) from error


@lru_cache(maxsize=1)
def _load(model: Model, changed_at: tuple[int, ...]) -> Encoder:
    network, tokenizer = _read(model.network), _read(model.tokenizer)
    try:
        return Encoder(network, tokenizer.decode())
    except Exception as error:
        raise _cannot_run(error, f"The model in {Path(model.tokenizer.path).parent}") from error


def _read(file: ModelFile) -> bytes:
    data = Path(file.path).read_bytes()
    if hashlib.sha256(data).hexdigest() != file.sha256:
        raise ModelError(f"The model's file {file.path} is damaged. {_FETCH_AGAIN}")
    return data


def _cannot_run(error: Exception, model: str = "The model") -> ModelError:
    reason = " ".join(f"{type(error).__name__}: {error}".split())[:200]
    return ModelError(f"{model} cannot be run ({reason}).")


def _prose(text: str) -> str:
    return " ".join(re.sub(_NOT_PROSE, " ", text).split()) or text
