"""The result of exporting one session, in any format."""

from typing import NamedTuple

# Images go in this folder, beside the main file.
ASSETS_FOLDER = "assets"


class Export(NamedTuple):
    text: str  # of the main file
    files: dict[str, bytes]  # other files to write, by their paths from the main file's folder
