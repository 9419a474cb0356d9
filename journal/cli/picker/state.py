"""What the picker shows, apart from the query box. It knows nothing of Textual or of threads."""

from journal.cli.picker.listing import Page, Request, Row
from journal.query.filters import Filters
from journal.query.sessions import Session


class State:
    def __init__(self, filters: Filters) -> None:
        self.filters = filters
        self.request: Request | None = None  # the latest, whether it is answered or not
        self.is_waiting = True
        self.page = Page()  # the first page, with the rows of the later ones added
        self.next_offset: int | None = None  # None if there is nothing more to load
        self.selected = 0
        self.top = 0  # the first row in view
        self.message = ""  # what the last key did
        # Stars changed here, by session id. Rows may have been loaded before they were saved.
        self.stars: dict[str, bool] = {}

    @property
    def is_stale(self) -> bool:
        """Whether the rows belong to an earlier query."""
        return self.is_waiting and not (self.request and self.request.offset)

    @property
    def row(self) -> Row | None:
        return self.page.rows[self.selected] if self.page.rows else None

    def is_starred(self, session: Session) -> bool:
        return self.stars.get(session.id, session.is_starred)

    def accept(self, request: Request, page: Page) -> None:
        self.is_waiting = False
        loaded = request.offset + len(page.rows)
        self.next_offset = loaded if page.rows and loaded < page.total else None
        if not request.offset:
            self.page, self.selected, self.top = page, 0, 0
        elif page.error:
            self.message, self.next_offset = page.error, request.offset
        else:
            # An ingest since the last page may have pushed some of its rows on to this one.
            known = {row.session.id for row in self.page.rows}
            added = [row for row in page.rows if row.session.id not in known]
            self.page = self.page._replace(rows=[*self.page.rows, *added], total=page.total)

    def move(self, rows: int) -> None:
        self.selected = max(min(self.selected + rows, len(self.page.rows) - 1), 0)

    def scroll_into_view(self, height: int) -> None:
        """Move `top` as little as it takes to show the selection, and to leave no gap below."""
        top = min(self.top, self.selected, len(self.page.rows) - height)
        self.top = max(top, self.selected - height + 1, 0)
