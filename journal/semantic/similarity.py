"""Comparing a query's vector with every passage's. At this size, no index is needed."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy

from journal.store.vectors import EmbeddedPassage


class SessionCosines(NamedTuple):
    session: int
    overall: float  # halfway between that of its closest passage and that of all of them together
    of_passage: float
    passage: EmbeddedPassage


def by_session(query: bytes, passages: Iterable[EmbeddedPassage]) -> Iterator[SessionCosines]:
    """`passages` come session by session. Only one session's are held at a time."""
    (wanted,) = _unit_vectors([query])
    for session, of_session in groupby(passages, key=lambda passage: passage.session):
        # A vector of another length is damaged.
        if its := [passage for passage in of_session if len(passage.vector) == len(query)]:
            matrix = _unit_vectors([passage.vector for passage in its])
            cosines, total = matrix @ wanted, matrix.sum(axis=0)
            closest = int(cosines.argmax())
            together = float(total @ wanted) / (float(total @ total) ** 0.5 or 1)
            best = float(cosines[closest])
            yield SessionCosines(session, (best + together) / 2, best, its[closest])


def _unit_vectors(stored: list[bytes]) -> "numpy.typing.NDArray[numpy.float32]":
    matrix = numpy.frombuffer(b"".join(stored), numpy.int8).reshape(len(stored), -1)
    floats = matrix.astype(numpy.float32)
    floats /= numpy.sqrt(numpy.einsum("ij,ij->i", floats, floats))[:, None] + 1e-9
    return floats
