"""A session as one HTML file that needs nothing else."""

import base64
import json
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from journal.config import Config
from journal.export.document import Export
from journal.query.entries import Entry, Image
from journal.query.session_details import Turn
from journal.query.session_view import SessionLoader, SessionView
from journal.query.sessions import Session
from journal.web import templating
from journal.web.conversation import Conversation
from journal.web.site import Site


class _Whole(Conversation):
    def __init__(self, reader: SessionLoader, reading: SessionView, included: set[str]) -> None:
        super().__init__(reading, Site(Config(Path()), ""))
        self._reader = reader
        self._included = included

    def link(self, anchor: str) -> str:
        return f"#{quote(anchor, safe='')}"

    def session_link(self, session_id: str) -> str | None:
        return self.link(session_id) if session_id in self._included else None

    def image(self, image: Image) -> str | None:
        raster = self._reader.raster(self.session.id, image)
        return (
            f"data:{raster.media_type};base64,{base64.b64encode(raster.data).decode()}"
            if raster
            else None
        )

    def is_whole(self, entry: Entry) -> bool:
        return True

    def outline(self) -> list[tuple[Turn, str, bool]]:
        return [(turn, self.link(turn.anchor), True) for turn in self.reading.turns]


def export(reader: SessionLoader, session: Session, include_subagents: bool) -> Export:
    readings = list(reader.with_subagents(session, include_subagents))
    included = {reading.details.session.id for reading in readings}
    talk, *subagents = (_Whole(reader, reading, included) for reading in readings)
    style = (Path(__file__).parent.parent / "web" / "static" / "journal.css").read_text(
        encoding="utf-8"
    )
    digest = base64.b64encode(sha256(style.encode()).digest()).decode()
    page = templating.render(
        "standalone",
        talk=talk,
        subagents=subagents,
        style=Markup(style),
        policy=f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; base-uri 'none'",
    )
    # With no `>` in it, an id cannot end the comment.
    named = json.dumps(session.id).replace(">", "\\u003e")
    return Export(f"<!doctype html>\n<!-- journal session {named} -->\n{page}", {})
