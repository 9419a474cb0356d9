"""`journal backup`"""

from typing import Annotated

from journal.admin import backup
from journal.cli import options
from journal.cli.terminal import output
from journal.config import Config
from journal.files import absolute


def command(
    config: Config,
    file: Annotated[str, options.argument("FILE", "Where to write the copy.")],
    force: Annotated[bool, options.flag("--force", "Replace FILE if it exists.")] = False,
    as_json: options.Json = False,
) -> None:
    """Write a consistent copy of the journal, even during an ingest."""
    target = absolute(file)
    if kept := backup.write(config.db, target, overwrite=force):
        output.warning(
            f"the earlier backup {kept.reason}, so it is kept. "
            f"To add it to the journal: journal merge {kept.path}"
        )
    size = target.stat().st_size
    if as_json:
        kept_path = str(kept.path) if kept else None
        output.write_json({"path": str(target), "bytes": size, "kept": kept_path})
    else:
        output.write(output.styled(f"Wrote {target} ({size / 1e6:,.1f} MB)."))
