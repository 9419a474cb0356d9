"""The pages of a file and of a commit, with the sessions behind them."""

import re
from itertools import groupby
from typing import NamedTuple

from journal import secrets
from journal.errors import JournalError, NotFoundError
from journal.formatting import json_data
from journal.model.kinds import FileAction
from journal.query import blame
from journal.query.blame import of_commit, of_file, source
from journal.query.blame.results import Answer, Blame, Touch
from journal.search.clause_matching import as_hash
from journal.store import call_history
from journal.web.pages.request import PageContent, PageRequest

SESSIONS_PER_PAGE = 20
_LINES = re.compile(r"([1-9]\d{0,8})(?:\s*[-,]\s*([1-9]\d{0,8}))?")


class Changes(NamedTuple):
    """The calls that changed or read a file for one request."""

    first: Touch
    added: int
    removed: int


def file_page(request: PageRequest) -> PageContent:
    db, address, form = request.db, request.address, request.form
    path, aliases = address.query.get("path", "").replace("\0", ""), request.config.aliases
    paging = request.paging(SESSIONS_PER_PAGE)
    typed_lines = address.value("lines")
    if (named := blame.WITH_LINES.fullmatch(path)) and not typed_lines:
        path, typed_lines = named["file"], "-".join(filter(None, named.group("first", "last")))
    # Only `journal serve` shows what is on the disk, and only files that a session worked on.
    listing = source.of_touched_file(db, aliases, path) if path and address.site.access else None
    lines = _lines(request, typed_lines, listing) if typed_lines else ""
    if listing and lines:
        limit = paging.offset + paging.size
        answer = blame.ask(db, aliases, form.filters, path=f"{listing.path}:{lines}", limit=limit)
        found, total = answer.found[paging.offset :], len(answer.found) + answer.has_more
    else:
        only_edits = not address.is_on("reads")
        families = of_file.by_family(db, aliases, path, form.filters, only_edits) if path else []
        found, total = of_file.explain(db, families[paging.offset :][: paging.size]), len(families)
        answer = Answer(found, [])
    values = {
        "path": path,
        "lines": typed_lines,
        "listing": listing,
        "answer": answer._replace(found=found),
        "by_request": by_request,
        "paging": paging._replace(total=total),
    }
    return PageContent("file", values, lambda: json_data.blame(found), form)


def commit_page(request: PageRequest) -> PageContent:
    if not re.fullmatch(of_commit.HASH, request.name.lower()):
        raise JournalError(f"{request.name!r} is not a commit's hash, or its first 7 characters.")
    answer = _of_commit(request, request.name.lower())
    if not (answer.commit or answer.found or answer.notices):
        raise NotFoundError(
            f"No session made a commit {request.name}, and no repository on this disk has it."
        )
    recorded = call_history.commits_like(request.db, request.name.lower(), ())
    subjects = [answer.commit.subject] if answer.commit else [one.subject for one in recorded]
    values = {
        "answer": answer,
        "sha": request.name,
        "subject": secrets.mask(subjects[0]),
        "by_request": by_request,
    }
    return PageContent("commit", values, lambda: json_data.blame(answer.found), request.form)


def of_typed_hash(request: PageRequest, text: str) -> Answer | None:
    """Return the sessions behind a commit, if the text of a search is the hash of one."""
    sha = as_hash(text.strip())
    answer = _of_commit(request, sha) if sha else None
    return answer if answer and (answer.commit or answer.found or answer.notices) else None


def _of_commit(request: PageRequest, sha: str) -> Answer:
    aliases, filters = request.config.aliases, request.form.filters
    return of_commit.in_any_repository(request.db, aliases, sha, filters, SESSIONS_PER_PAGE)


def _lines(request: PageRequest, typed: str, listing: source.Listing | None) -> str:
    """Return the lines that were asked about, as blame takes them, or "" if none can be."""
    named = _LINES.fullmatch(typed)
    first, last = (int(named[1]), int(named[2] or named[1])) if named else (0, 0)
    if listing is None:
        problem = "This file is not here as text, so its lines cannot be traced."
    elif not 1 <= first <= last:
        problem = "Name a line such as 12, or several such as 12-20."
    elif first > listing.length:
        problem = f"The file ends at line {listing.length}."
    else:
        return f"{first}-{last}"
    request.form.refuse("lines", JournalError(problem))
    return ""


def by_request(found: Blame) -> list[Changes]:
    """Sum up a session's changes or, if it made none, its reads."""
    touches = [one for one in found.touches if one.action != FileAction.READ] or found.touches
    groups = [list(group) for _, group in groupby(touches, key=lambda touch: touch.prompt)]
    return [
        Changes(own[0], sum(one.lines_added for one in own), sum(one.lines_removed for one in own))
        for own in groups
    ]
