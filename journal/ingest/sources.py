"""x"""

from pathlib import Path

from journal.config import Config
from journal.ingest.scan import Scan, resolve


def has_transcripts(config: Config) -> bool:
    scan = Scan({})
    sources = [resolve(path) for path in config.sources]
    for source in sources:
        scan.source(source.path)
    return bool(scan.changed or any(source.history_file for source in sources))


def is_transcript(path: Path) -> bool:
    return path.suffix == ".jsonl"
