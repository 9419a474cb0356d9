"""Giving a session's entries their positions, chapters and active time as they join a batch."""

from hashlib import sha256

from msgspec import Struct

from journal import cjk, secrets
from journal.derive.session_facts import Facts
from journal.model.events import ImageData, Record, Text
from journal.model.keys import key_of
from journal.model.rows import Batch, BranchChangeRow, ImageRow, MessageRow, SecretField, SecretRow
from journal.text import clean

# A longer silence between two records is a break, not work.
IDLE_MS = 10 * 60 * 1000
# Of a message or a tool's output, this much is stored and searched. The archive has all of it.
MAX_TEXT_BYTES = 2**20


class Cursor(Struct):
    position: int = 0  # of the latest entry
    chapter: int = 1
    chapter_has_conversation: bool = False
    clock_ms: int = 0  # the latest time in any record
    pending_active_ms: int = 0  # since the latest entry
    branch: str | None = None  # at the latest entry


def truncate(text: str) -> tuple[str, bool]:
    """Return what is stored of a text, and whether that is less than all of it."""
    if len(text) * 4 <= MAX_TEXT_BYTES:
        return text, False
    data = text[: MAX_TEXT_BYTES + 1].encode()
    return data[:MAX_TEXT_BYTES].decode(errors="ignore"), len(data) > MAX_TEXT_BYTES


class RowBuilder:
    def __init__(self, batch: Batch, cursor: Cursor, facts: Facts) -> None:
        self.batch = batch
        self.cursor = cursor
        self.facts = facts

    def advance_clock(self, epoch_ms: int) -> None:
        cursor = self.cursor
        gap = epoch_ms - cursor.clock_ms
        if gap > 0:
            cursor.clock_ms = epoch_ms
            if gap <= IDLE_MS:
                cursor.pending_active_ms += gap

    def start_chapter(self) -> None:
        """A compaction's several signs have no conversation between them, and count once."""
        if self.cursor.chapter_has_conversation:
            self.cursor.chapter += 1
            self.cursor.chapter_has_conversation = False

    def next_row(self, *, is_provisional: bool = False) -> tuple[int, int]:
        """Allocate the next row. Return its position and the active ms since the last row.

        A provisional row may be dropped later, so it leaves that time to the next one.
        """
        cursor = self.cursor
        cursor.position += 1
        self.facts.has_rows = True
        if (branch := self.facts.last_branch) and branch != cursor.branch:
            cursor.branch = branch
            self.batch.branch_changes.append(BranchChangeRow(cursor.position, branch))
        if is_provisional:
            return cursor.position, 0
        active_ms, cursor.pending_active_ms = cursor.pending_active_ms, 0
        self.facts.active_ms += active_ms
        return cursor.position, active_ms

    def add_message(
        self,
        record: Record,
        text: Text,
        *,
        is_provisional: bool = False,
        is_truncated: bool = False,
    ) -> int:
        """Return the message's position."""
        position, active_ms = self.next_row(is_provisional=is_provisional)
        text.text, was_too_long = truncate(clean(text.text))
        identity = record.identity or f"{key_of(text.text) % 2**64:016x}"
        self.batch.messages[position] = MessageRow(
            position=position,
            timestamp=record.timestamp,
            role=text.role,
            kind=text.kind,
            detail=text.detail,
            chapter=self.cursor.chapter,
            is_sidechain=record.is_sidechain,
            active_ms=active_ms,
            anchor=f"{identity}-{text.block}",
            uuid=record.uuid,
            parent_uuid=record.parent_uuid,
            cwd=record.cwd,
            text=text.text,
            terms=cjk.terms(text.text),
            is_truncated=was_too_long or is_truncated,
        )
        self.flag_secrets(position, SecretField.TEXT, text.text)
        self.add_images(position, text.images)
        return position

    def drop_message(self, position: int) -> None:
        self.batch.messages.pop(position, None)
        self.batch.dropped_messages.append(position)

    def add_images(self, position: int, images: list[ImageData]) -> None:
        for image in images:
            digest = sha256(image.data).hexdigest()
            self.batch.images.append(ImageRow(position, digest, image.media_type, image.data))

    def flag_secrets(self, position: int, field: SecretField, text: str) -> bool:
        """Return whether the text has any."""
        found = secrets.find(text)
        for one in found:
            self.batch.secrets.append(SecretRow(position, field, one.kind, one.masked, one.start))
        return bool(found)
