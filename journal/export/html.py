"""Exporting a session as one self-contained HTML file."""

import base64
import json
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from journal.export.document import Export, ExportOptions
from journal.formatting.html import environment
from journal.formatting.html.conversation import Conversation
from journal.query import outline
from journal.query.entries import Image
from journal.query.session_view import SessionLoader, SessionView
from journal.query.sessions import Session

_TEMPLATES = Path(__file__).parent / "templates"


def export(loader: SessionLoader, session: Session, options: ExportOptions) -> Export:
    views = list(loader.with_subagents(session, options.include_subagents))
    included_ids = {view.details.session.id for view in views}
    main, *subagents = (_StandaloneConversation(loader, view, included_ids) for view in views)
    style = environment.joined(*environment.STYLES)
    digest = base64.b64encode(sha256(style.encode()).digest()).decode()
    template = environment.with_templates(_TEMPLATES).get_template("standalone.html")
    page = template.render(
        conversation=main,
        subagents=subagents,
        session_outline=outline.of(loader.db, session),
        style=Markup(style),
        policy=f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; base-uri 'none'",
    )
    # `>` is escaped so that an id cannot end the comment.
    quoted_id = json.dumps(session.id).replace(">", "\\u003e")
    return Export(f"<!doctype html>\n<!-- journal session {quoted_id} -->\n{page}", {})


class _StandaloneConversation(Conversation):
    """Links only within the page, and embeds the images."""

    def __init__(self, loader: SessionLoader, view: SessionView, included_ids: set[str]) -> None:
        super().__init__(view)
        self._loader = loader
        self._included_ids = included_ids

    def entry_url(self, anchor: str) -> str:
        return f"#{quote(anchor, safe='')}"

    def session_url(self, session_id: str) -> str | None:
        return self.entry_url(session_id) if session_id in self._included_ids else None

    def image_url(self, image: Image) -> str | None:
        safe = self._loader.safe_image(self.session.id, image)
        if safe is None:
            return None
        return f"data:{safe.media_type};base64,{base64.b64encode(safe.data).decode()}"
