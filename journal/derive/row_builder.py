"""Numbering a session's rows as they are written into a batch."""

from hashlib import sha256

from msgspec import Struct

from journal import cjk, secrets
from journal.derive.session_facts import Facts
from journal.model import rows
from journal.model.events import Image, Record, Text
from journal.model.keys import key_of
from journal.model.rows import Batch

# A longer silence between two records is a break, not work.
IDLE_MS = 10 * 60 * 1000
# Of a message or a tool's output, this much is stored and searched. The archive has all of it.
MAX_TEXT_BYTES = 2**20


class Cursor(Struct):
    position: int = 0  # of the latest row
    chapter: int = 1
    chapter_has_conversation: bool = False
    clock_ms: int = 0
    unspent_ms: int = 0  # active time since the latest row


def cut_to_size(text: str) -> tuple[str, bool]:
    """What is stored of a text, and whether that is less than all of it."""
    if len(text) * 4 <= MAX_TEXT_BYTES:
        return text, False
    data = text[: MAX_TEXT_BYTES + 1].encode()
    return data[:MAX_TEXT_BYTES].decode(errors="ignore"), len(data) > MAX_TEXT_BYTES


class Sheet:
    def __init__(self, batch: Batch, cursor: Cursor, facts: Facts) -> None:
        self.batch = batch
        self.cursor = cursor
        self.facts = facts

    def tick(self, epoch_ms: int) -> None:
        cursor = self.cursor
        gap = epoch_ms - cursor.clock_ms
        if gap > 0:
            cursor.clock_ms = epoch_ms
            if gap <= IDLE_MS:
                cursor.unspent_ms += gap

    def break_chapter(self) -> None:
        """The several signs of one compaction have no conversation between them."""
        if self.cursor.chapter_has_conversation:
            self.cursor.chapter += 1
            self.cursor.chapter_has_conversation = False

    def next_row(self, *, is_provisional: bool = False) -> tuple[int, int]:
        """A position, and the active time that led up to it."""
        cursor = self.cursor
        cursor.position += 1
        self.facts.has_rows = True
        if is_provisional:
            return cursor.position, 0
        spent, cursor.unspent_ms = cursor.unspent_ms, 0
        self.facts.active_ms += spent
        return cursor.position, spent

    def add_message(
        self,
        record: Record,
        text: Text,
        *,
        is_provisional: bool = False,
        is_truncated: bool = False,
    ) -> int:
        position, active_ms = self.next_row(is_provisional=is_provisional)
        text.text, is_cut = cut_to_size(text.text)
        identity = record.identity or f"{key_of(text.text) % 2**64:016x}"
        self.batch.messages[position] = rows.MessageRow(
            position,
            record.timestamp,
            text.role,
            text.kind,
            text.detail,
            self.cursor.chapter,
            record.is_sidechain,
            active_ms,
            f"{identity}-{text.block}",
            record.uuid,
            record.parent_uuid,
            record.cwd,
            text.text,
            cjk.terms(text.text),
            is_cut or is_truncated,
        )
        self.flag_secrets(position, "text", text.text)
        self.add_images(position, text.images)
        return position

    def drop_message(self, position: int) -> None:
        self.batch.messages.pop(position, None)
        self.batch.dropped_messages.append(position)

    def add_images(self, position: int, images: list[Image]) -> None:
        for image in images:
            digest = sha256(image.data).hexdigest()
            self.batch.images.append(rows.ImageRow(position, digest, image.media_type, image.data))

    def flag_secrets(self, position: int, field: str, text: str) -> None:
        for found in secrets.find(text):
            secret = rows.SecretRow(position, field, found.kind, found.masked, found.start)
            self.batch.secrets.append(secret)
