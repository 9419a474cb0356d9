"""`make bench-search`: two known-item tests, for journal and for agsearch.

What is looked for, and where it is, is worked out from the raw files, never from a journal.
"""

import argparse
import json
import random
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import histories
from benchmarks.programs import JOURNAL, Home, install_peers

MIN_SESSION_BYTES = 100_000
LITERALS = 200
_TITLE_TYPES = ("ai-title", "custom-title", "summary")
_LITERAL_SHAPES = (
    r"\b[a-z]+(?:[A-Z][a-z0-9]+){2,}\b|\b[A-Za-z][a-z0-9]+(?:_[a-z0-9]+){2,}\b",
    r"(?<![\w./-])[\w.-]+(?:/[\w.-]+){1,4}\.[a-z]{1,4}\b",
    r"(?<![\w./-])[\w-]+\.[a-z]{1,4}:[0-9]{1,4}\b",
)

Searcher = Callable[[str], list[str]]


class KnownItem(NamedTuple):
    query: str
    session_id: str  # the one that it should find


def _records(path: Path) -> Iterator[tuple[bytes, dict[str, Any]]]:
    for line in path.read_bytes().split(b"\n"):
        try:
            record = json.loads(line)
        except ValueError:
            record = {}
        yield line, record if isinstance(record, dict) else {}


def _main_transcripts(projects: Path) -> list[Path]:
    return sorted(path for path in projects.glob("*/*.jsonl") if not path.name.startswith("agent-"))


def take_titles(projects: Path) -> list[KnownItem]:
    """Remove every title and summary record, and return the titles that a model gave."""
    titles: dict[str, str] = {}
    summaries: dict[str, str] = {}
    uuids: dict[str, list[str]] = {}
    large = {
        path.stem for path in _main_transcripts(projects) if path.stat().st_size > MIN_SESSION_BYTES
    }
    for path in sorted(projects.rglob("*.jsonl")):
        records = list(_records(path))
        for _, record in records:
            if record.get("type") == "ai-title":
                titles[path.stem] = record["aiTitle"]
            elif record.get("type") == "summary":
                summaries[record["leafUuid"]] = record["summary"]
        uuids[path.stem] = [record["uuid"] for _, record in records if "uuid" in record]
        path.write_bytes(
            b"\n".join(line for line, r in records if r.get("type") not in _TITLE_TYPES)
        )
    for session, own in uuids.items():
        if about := [summaries[one] for one in own if one in summaries]:
            titles.setdefault(session, about[-1])
    return [KnownItem(titles[session], session) for session in sorted(large & titles.keys())]


def _tool_output(record: dict[str, Any]) -> Iterator[str]:
    content = record.get("message", {}).get("content") if record.get("type") == "user" else None
    for block in content if isinstance(content, list) else ():
        if block.get("type") == "tool_result":
            inner = block.get("content") or ""
            parts = [inner] if isinstance(inner, str) else [part.get("text", "") for part in inner]
            yield from (re.sub(r"\x1b\[[0-9;]*m", "", part) for part in parts)


def draw_literals(projects: Path, seed: int) -> list[KnownItem]:
    """Draw strings of each shape in turn that only one session has, in its tool output."""
    found: list[dict[str, str]] = [{} for _ in _LITERAL_SHAPES]
    for path in _main_transcripts(projects):
        text = "\n".join(part for _, record in _records(path) for part in _tool_output(record))
        for shape, strings in zip(_LITERAL_SHAPES, found, strict=True):
            strings |= dict.fromkeys(re.findall(shape, text), path.stem)
    files: dict[str, bytes] = defaultdict(bytes)
    for path in sorted(path for path in projects.rglob("*") if path.is_file()):
        files[Path(path.relative_to(projects).parts[1]).stem] += path.read_bytes().lower()

    def unique(strings: dict[str, str]) -> Iterator[KnownItem]:
        for string in random.Random(seed).sample(sorted(strings), len(strings)):
            session, needle = strings[string], string.lower().encode()
            if not any(needle in data for other, data in files.items() if other != session):
                yield KnownItem(string, session)

    cases: list[KnownItem] = []
    pools = [unique(strings) for strings in found]
    while len(cases) < LITERALS and (drawn := [c for pool in pools if (c := next(pool, None))]):
        cases += drawn
    return cases[:LITERALS]


def score(name: str, search: Searcher, cases: list[KnownItem], is_verbose: bool) -> None:
    ranks = []
    for query, session in cases:
        top = search(query)[:5]
        ranks.append(next((n for n, id_ in enumerate(top, 1) if session.startswith(id_)), None))
        if is_verbose and ranks[-1] != 1:
            print(f"      {ranks[-1] or '-'}  {session[:8]}  {query}")
    first, five = ranks.count(1), len(ranks) - ranks.count(None)
    print(
        f"  {name:<10} first {first:>3} ({first / len(cases):.0%})"
        f"   top five {five:>3} ({five / len(cases):.0%})",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of real transcripts, or a tar of one")
    parser.add_argument(
        "--peers", type=Path, default=Path(".venv-peers"), help="where to install them"
    )
    parser.add_argument("--seed", type=int, default=1, help="for drawing the literals")
    parser.add_argument(
        "--misses", action="store_true", help="list what journal does not put first"
    )
    options = parser.parse_args()
    agsearch = str(install_peers(options.peers) / "agsearch")
    with tempfile.TemporaryDirectory(prefix="journal-bench-") as folder:
        projects = histories.projects_folder(options.corpus, Path(folder))
        tests = {
            "Titles (model-labelled; target: 80% first, 92% in the top five)": take_titles(
                projects
            ),
            "Literals (target: all in the top five)": draw_literals(projects, options.seed),
        }
        home = Home(Path(folder) / "home", projects)
        home.output(JOURNAL, "ingest")

        def search_journal(query: str) -> list[str]:
            found = json.loads(home.output(JOURNAL, "search", "--json", "--limit=5", "--", query))
            return [result["session_id"] for result in found["results"]]

        def search_agsearch(query: str) -> list[str]:
            return re.findall(r"(?m)^[0-9a-f]{8}[0-9a-f-]*", home.output(agsearch, "-n", query))

        for name, cases in tests.items():
            print(f"{name}: {len(cases)} queries")
            if cases:
                score("journal", search_journal, cases, options.misses)
                score("agsearch", search_agsearch, cases, is_verbose=False)


if __name__ == "__main__":
    main()
