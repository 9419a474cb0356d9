"""`make bench-search`: known-item tests, for journal without and with the model, and agsearch."""

import argparse
import json
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import histories, known_items
from benchmarks.known_items import KnownItem
from benchmarks.programs import JOURNAL, Home, install_model, install_peers

OWN_DESCRIPTIONS = Path(__file__).with_name("descriptions.tsv")

Searcher = Callable[[str], list[str]]
Tests = dict[str, list[KnownItem]]


def labelled_tests(labels: Path, projects: Path) -> Tests:
    """Return the tests that run on the history as it is. `labels` may lack either file."""
    tests = {}
    if (path := labels / "remembered.tsv").exists():
        tests["Descriptions (model-labelled)"] = known_items.read_descriptions(path, projects)
    if (path := labels / "commits.tsv").exists():
        tests["Commit subjects"] = known_items.read_subjects(path, projects)
    for style in ("vague", "natural"):
        tests[f"More descriptions, {style} (model-labelled)"] = known_items.read_descriptions(
            OWN_DESCRIPTIONS, projects, style
        )
    return tests


def rank_of(case: KnownItem, found: list[str]) -> int | None:
    """Return the place of the first right session among the top five."""
    for place, id_ in enumerate(found[:5], 1):
        if any(id_.startswith(right) or right.startswith(id_) for right in case.session_ids):
            return place
    return None


def score(name: str, search: Searcher, cases: list[KnownItem], is_verbose: bool) -> None:
    ranks = []
    for case in cases:
        ranks.append(rank_of(case, search(case.query)))
        if is_verbose and ranks[-1] != 1:
            print(f"      {ranks[-1] or '-'}  {case.session_ids[0][:8]}  {case.query}")
    first, five = ranks.count(1), len(ranks) - ranks.count(None)
    print(
        f"  {name:<12} first {first:>3} ({first / len(cases):.0%})"
        f"   top five {five:>3} ({five / len(cases):.0%})",
        flush=True,
    )


def run_tests(home: Home, tests: Tests, agsearch: str, model: Path, list_misses: bool) -> None:
    def journal(*flags: str) -> Searcher:
        def search(query: str) -> list[str]:
            command = (JOURNAL, "search", "--json", "--limit=5", *flags, "--", query)
            found = json.loads(home.output(*command))
            if found["warning"]:
                raise SystemExit(found["warning"])
            return [result["session_id"] for result in found["results"]]

        return search

    def search_agsearch(query: str) -> list[str]:
        return re.findall(r"(?m)^[0-9a-f]{8}[0-9a-f-]*", home.output(agsearch, "-n", query))

    home.output(JOURNAL, "ingest")
    home.seconds(JOURNAL, "semantic", "enable", "--model", str(model))
    for name, cases in tests.items():
        print(f"{name}: {len(cases)} queries")
        if cases:
            score("words alone", journal("--no-semantic"), cases, list_misses)
            score("with model", journal(), cases, list_misses)
            score("agsearch", search_agsearch, cases, is_verbose=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of real transcripts, or a tar of one")
    parser.add_argument(
        "--labels",
        type=Path,
        help="the folder with remembered.tsv and commits.tsv, if they are not beside the corpus",
    )
    parser.add_argument(
        "--peers", type=Path, default=Path(".venv-peers"), help="where to install them"
    )
    parser.add_argument("--seed", type=int, default=1, help="for drawing the literals")
    parser.add_argument(
        "--misses", action="store_true", help="list what journal does not put first"
    )
    options = parser.parse_args()
    agsearch = str(install_peers(options.peers) / "agsearch")
    model = install_model(options.peers)
    labels = options.labels or (
        options.corpus.parent if options.corpus.is_file() else options.corpus
    )
    with tempfile.TemporaryDirectory(prefix="journal-bench-") as folder:
        projects = histories.projects_folder(options.corpus, Path(folder))
        tests = labelled_tests(labels, projects)
        run_tests(Home(Path(folder) / "home", projects), tests, agsearch, model, options.misses)
        # This takes the titles out of the files, so these tests start from an empty home.
        tests = {"Titles (model-labelled)": known_items.take_titles(projects)}
        tests["Literals"] = known_items.draw_literals(projects, options.seed)
        run_tests(Home(Path(folder) / "home", projects), tests, agsearch, model, options.misses)


if __name__ == "__main__":
    main()
