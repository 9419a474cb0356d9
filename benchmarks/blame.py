"""`make bench-blame`: how often `journal blame` names the labelled session, and how quickly.

The labels are a TSV file with the columns `commit` and `sessions`, whose ids have commas between.
"""

import argparse
import csv
import json
import random
import re
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import histories
from benchmarks.programs import JOURNAL, Home
from benchmarks.reporting import report
from benchmarks.speed import USUAL_COPIES
from journal import clock

MIN_RIGHT, MAX_WRONG, MAX_SECONDS = 0.85, 0.03, 0.5
LINES_ASKED, TIMED = 300, 40
Labels = dict[str, list[str]]


class Commit(NamedTuple):
    sha: str
    is_merge: bool
    authored_at: str
    subject: str


class Line(NamedTuple):
    target: str  # FILE:LINE
    sha: str  # of the commit that `git blame` gives


def git(repository: Path, *arguments: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=repository, capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


def history(repository: Path) -> list[Commit]:
    printed = git(repository, "log", "--format=%H%x00%P%x00%at%x00%s")
    rows = (line.split("\0") for line in printed.splitlines())
    return [
        Commit(sha, " " in parents, clock.from_epoch(int(at)), subject)
        for sha, parents, at, subject in rows
    ]


def every_line(repository: Path) -> list[Line]:
    """List the lines of HEAD that have a word in them."""
    found = []
    for name in git(repository, "grep", "-I", "-l", "-z", "").split("\0")[:-1]:
        printed = git(repository, "blame", "-w", "--line-porcelain", "HEAD", "--", name)
        lines = re.findall(r"(?m)^([0-9a-f]{40}) \d+ (\d+).*\n(?:[^\t].*\n)+\t(.*)", printed)
        found += [
            Line(f"{repository / name}:{number}", sha)
            for sha, number, text in lines
            if re.search(r"\w", text)
        ]
    return found


def ingest(home: Home, repository: Path, checkouts: str | None) -> None:
    """Alias each working directory's checkout to the repository, if a pattern is given."""
    home.output(JOURNAL, "ingest")
    if checkouts:
        cwds = column(home, "SELECT DISTINCT cwd FROM messages WHERE cwd IS NOT NULL")
        pattern = re.compile(f".*?/(?:{checkouts})(?=/|$)")
        folders = {found[0] for found in map(pattern.match, cwds) if found}
        lines = (f"{json.dumps(one)} = {json.dumps(str(repository))}\n" for one in sorted(folders))
        home.environment["JOURNAL_CONFIG"] = str(home.folder / "config.toml")
        (home.folder / "config.toml").write_text("[aliases]\n" + "".join(lines))
        home.output(JOURNAL, "ingest")


def column(home: Home, sql: str, *values: str) -> list[str]:
    with closing(sqlite3.connect(home.db)) as db:
        return [row[0] for row in db.execute(sql, values)]


def ask(home: Home, *arguments: str) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = json.loads(home.output(JOURNAL, "blame", "--json", *arguments))
    return found


def has_evidence(session: dict[str, Any], *kinds: str) -> bool:
    return any(evidence["kind"] in kinds for evidence in session["evidence"])


def verdict(found: list[dict[str, Any]], labelled: list[str]) -> str:
    if not found:
        return "none"
    return "right" if found[0]["session_id"] in labelled else "wrong"


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.1%})"


def is_after_the_end(home: Home, commit: Commit, labelled: list[str]) -> bool:
    """A transcript that was captured before the work was done cannot show it."""
    sql = "SELECT max(ended_at) FROM sessions WHERE id IN (SELECT value FROM json_each(?))"
    return commit.authored_at > (column(home, sql, json.dumps(labelled))[0] or "")


def score_commits(home: Home, repository: Path, commits: list[Commit], labels: Labels) -> set[str]:
    """Return the labelled commits that had no answer."""
    labelled = [one for one in commits if one.sha in labels]
    verdicts = {
        one: verdict(ask(home, "--commit", one.sha, str(repository)), labels[one.sha])
        for one in labelled
    }
    counts = Counter(verdicts.values())
    right, answered = counts["right"], counts["right"] + counts["wrong"]
    report(
        "Right at the top",
        share(right, len(labels)),
        f"{MIN_RIGHT:.0%}",
        right >= MIN_RIGHT * len(labels),
    )
    report(
        "Wrong, of those answered",
        share(counts["wrong"], answered),
        f"at most {MAX_WRONG:.0%}",
        counts["wrong"] <= MAX_WRONG * answered,
    )
    missed = [one for one in labelled if verdicts[one] == "none"]
    late = sum(is_after_the_end(home, one, labels[one.sha]) for one in missed)
    report("Unanswered, made after the transcript ends", share(late, len(missed)))
    return {one.sha for one in missed}


def score_unlabelled(
    home: Home, repository: Path, commits: list[Commit], labels: Labels, verbose: bool
) -> None:
    for name, is_merge in (("commits", False), ("merges", True)):
        chosen = [one for one in commits if one.sha not in labels and one.is_merge == is_merge]
        every = {one: ask(home, "--commit", one.sha, str(repository)) for one in chosen}
        answers = {one: found[0] for one, found in every.items() if found}
        report(f"Answered, of unlabelled {name}", share(len(answers), len(chosen)))
        if not is_merge:
            named = sum(has_evidence(top, "made_it", "same_subject") for top in answers.values())
            report("  whose session has its hash or subject", share(named, len(answers)))
            for one, top in answers.items() if verbose else ():
                print(f"    {one.sha[:7]} {one.subject}: {top['session_id']} {top['evidence']}")


def score_lines(home: Home, lines: list[Line], labels: Labels) -> None:
    """A line's session is taken to be that of its commit. Earlier edits are no answer here."""
    counts: Counter[str] = Counter()
    for line in lines:
        found = ask(home, line.target)
        current = [one for one in found if has_evidence(one, "lines", "made_it")]
        counts[verdict(current, labels[line.sha])] += 1
    report("Lines of labelled commits: right at the top", share(counts["right"], len(lines)))
    report("  another session", share(counts["wrong"], counts["right"] + counts["wrong"]))


def time_all(home: Home, name: str, questions: list[list[str]]) -> None:
    times = []
    for arguments in questions:
        runs = []
        for _ in range(3):
            started = time.perf_counter()
            home.output(JOURNAL, "blame", *arguments)
            runs.append(time.perf_counter() - started)
        times.append(statistics.median(runs))
    median, over = statistics.median(times), sum(one > MAX_SECONDS for one in times)
    report(f"{name}, median", f"{median:.2f} s", f"{MAX_SECONDS} s", median <= MAX_SECONDS)
    report(f"  slowest of {len(times)}", f"{max(times):.2f} s; {over} over {MAX_SECONDS} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of real transcripts, or a tar of one")
    parser.add_argument("repository", type=Path, help="a clone that has the labelled commits")
    parser.add_argument("--labels", type=Path, help="commits.tsv, by default beside the corpus")
    parser.add_argument(
        "--checkouts",
        default="git-?sync",
        help="a pattern for the names of the folders to alias to the clone; '' for none",
    )
    parser.add_argument("--verbose", action="store_true", help="list the answers with no label")
    parser.add_argument("--only-speed", action="store_true")
    given = parser.parse_args()
    repository = given.repository.resolve()
    beside = given.corpus if given.corpus.is_dir() else given.corpus.parent
    with (given.labels or beside / "commits.tsv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        labels = {row["commit"]: row["sessions"].split(",") for row in rows}
    commits = history(repository)
    if lacking := labels.keys() - {one.sha for one in commits}:
        raise SystemExit(f"{repository} lacks {len(lacking)} labelled commits, as {min(lacking)}.")
    lines, choose = every_line(repository), random.Random(1).sample

    with tempfile.TemporaryDirectory(prefix="journal-bench-") as folder:
        scratch = Path(folder)
        projects = histories.projects_folder(given.corpus, scratch)
        if not given.only_speed:
            print("The corpus")
            home = Home(scratch / "plain", projects)
            ingest(home, repository, given.checkouts)
            missed = score_commits(home, repository, commits, labels)
            score_unlabelled(home, repository, commits, labels, given.verbose)
            known = [line for line in lines if line.sha in labels.keys() - missed]
            score_lines(home, choose(known, min(LINES_ASKED, len(known))), labels)

        print("The usual size")
        home = Home(scratch / "usual", histories.multiplied(projects, scratch / "x", USUAL_COPIES))
        ingest(home, repository, given.checkouts)
        chosen = choose(sorted(labels), min(TIMED, len(labels)))
        time_all(home, "A commit", [["--commit", sha, str(repository)] for sha in chosen])
        time_all(home, "A line", [[line.target] for line in choose(lines, min(TIMED, len(lines)))])


if __name__ == "__main__":
    main()
