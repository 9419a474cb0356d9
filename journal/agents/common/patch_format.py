"""Reading the patches that OpenAI's models write, in whichever agent they run."""

import re
from itertools import groupby

from journal.model.calls import Edit, FileEdits
from journal.model.kinds import FileAction

BEGIN = "*** Begin Patch"
_END = "*** End Patch"
_FILE = r"(?m)^\*\*\* (Add|Update|Delete) File: *(.*\S)[ \t]*(?:\n\*\*\* Move to: *(.*\S))?"


def parse(patch: str) -> list[FileEdits]:
    """A name that goes, since its file is deleted or moved, has no edits."""
    body = patch.replace("\r\n", "\n").partition(f"\n{_END}")[0]
    _, *pieces = re.split(_FILE, body)
    files = []
    for verb, path, new_path, changes in zip(*[iter(pieces)] * 4, strict=True):
        lines = changes.strip("\n").split("\n")
        if verb == "Add":
            files.append(FileEdits(FileAction.WRITE, path, [Edit("", _side(lines, "+") + "\n")]))
        else:
            files.append(FileEdits(FileAction.EDIT, new_path or path, _hunks(lines)))
            files += [FileEdits(FileAction.EDIT, path)] if new_path else []
    return files


def _hunks(lines: list[str]) -> list[Edit]:
    runs = groupby(lines, key=lambda line: line.startswith(("@@", "***")))
    hunks = (list(run) for is_heading, run in runs if not is_heading)
    edits = (Edit(_side(hunk, "-"), _side(hunk, "+")) for hunk in hunks)
    return [edit for edit in edits if edit.old != edit.new]


def _side(lines: list[str], sign: str) -> str:
    return "\n".join(line[1:] for line in lines if line[:1] in (sign, " ", ""))
