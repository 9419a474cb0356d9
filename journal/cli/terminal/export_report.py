"""What `journal export` prints."""

import sys
from collections import Counter

from journal.cli.terminal import output
from journal.export.batch import FolderExport, TextExport
from journal.export.vault import SaveStatus
from journal.text import count


def print_text(export: TextExport) -> None:
    # A pipe gets the export exactly as a file would.
    sys.stdout.write(output.styled(export.text) if sys.stdout.isatty() else export.text)
    if export.images_left_out:
        images = count(export.images_left_out, "image")
        output.note(f"{images} would go in assets/ with --output-dir.")
    _warn_of_secrets(export.possible_secrets)


def print_folder(export: FolderExport, *, list_paths: bool) -> None:
    for saved in [*export.saved, *export.days]:
        if saved.status == SaveStatus.EDITED:
            output.caution(
                f"{saved.path} was edited, so it was not replaced. Delete it to export it again."
            )
        elif saved.status != SaveStatus.UNCHANGED and list_paths:
            output.write(saved.path)
    if sys.stderr.isatty():
        statuses = Counter(saved.status for saved in export.saved)
        tally = ", ".join(f"{number:,} {status}" for status, number in statuses.items())
        output.note(f"{count(len(export.saved), 'session')}: {tally or 'nothing to write'}.")
    _warn_of_secrets(export.possible_secrets)


def _warn_of_secrets(number: int) -> None:
    if number:
        output.warning(
            f"{count(number, 'possible secret')} in what was exported. "
            "`journal secrets` lists them, and --redact masks them."
        )
