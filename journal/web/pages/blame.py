"""The pages of a file and of a commit, with the sessions behind them."""

import re

from journal import secrets
from journal.errors import JournalError, NotFoundError
from journal.formatting import json_data
from journal.query import blame
from journal.query.blame import of_commit, of_file, source
from journal.query.blame.results import Answer
from journal.search.clause_matching import as_hash
from journal.store import call_history
from journal.web.pages.request import PageContent, PageRequest

SESSIONS_PER_PAGE = 20
_LINES = re.compile(r"([1-9]\d{0,8})(?:\s*[-,]\s*([1-9]\d{0,8}))?")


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
        "paging": paging._replace(total=total),
    }
    return PageContent("file", values, lambda: json_data.blame(found), form)


def commit_page(request: PageRequest) -> PageContent:
    sha = request.name.lower()
    if not re.fullmatch(of_commit.HASH, sha):
        raise JournalError(f"{request.name!r} is not a commit's hash, or its first 7 characters.")
    if not (answer := _of_commit(request, sha)):
        raise NotFoundError(
            f"No session made a commit {request.name}, and no repository on this disk has it."
        )
    commit = answer.commit or call_history.commits_like(request.db, sha, ())[0]
    values = {"answer": answer, "sha": request.name, "subject": secrets.mask(commit.subject)}
    return PageContent("commit", values, lambda: json_data.blame(answer.found), request.form)


def of_typed_hash(request: PageRequest, text: str) -> Answer | None:
    """Return the sessions behind a commit, if the text of a search is the hash of one."""
    sha = as_hash(text.strip())
    return _of_commit(request, sha) if sha else None


def _of_commit(request: PageRequest, sha: str) -> Answer | None:
    """Return None if neither a repository nor a session knows of it."""
    aliases, filters = request.config.aliases, request.form.filters
    answer = of_commit.in_any_repository(request.db, aliases, sha, filters, SESSIONS_PER_PAGE)
    return answer if answer.commit or answer.found or answer.notices else None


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
