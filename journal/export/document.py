"""What is asked of one session's export, and its result, in any format."""

from typing import NamedTuple

# Images go in this folder, beside the main file.
ASSETS_FOLDER = "assets"


class ExportOptions(NamedTuple):
    include_subagents: bool = False
    redact: bool = False
    no_tools: bool = False
    no_thinking: bool = False
    evidence: bool = False  # in events: each call's summary, and a failure's first lines


class Export(NamedTuple):
    text: str  # of the main file
    files: dict[str, bytes]  # other files to write, by their paths from the main file's folder
