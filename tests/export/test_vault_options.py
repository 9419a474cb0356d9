"""Leaving things out of an export, daily notes, and evidence in events."""

import json
import re
from urllib.parse import unquote

import pytest

KEY = "ghp_" + "Ab1Cd2Ef3" * 4


@pytest.fixture
def vault(tmp_path):
    return tmp_path / "vault"


def links(note):
    targets = re.findall(r"\]\((\.\./\S+)\) \(", note.read_text("utf-8"))
    return [(note.parent / unquote(target)).resolve() for target in targets]


@pytest.mark.parametrize("form", ["md", "html", "json", "events"])
def test_tools_and_thinking_can_be_left_out(transcript, journal, form):
    journal.ingest(transcript.chat().thinking("pondering").tool("Wombat", {}).reply("All over."))

    def kept(*options):
        text = journal.ok("export", "0", "--format", form, *options)
        return [word for word in ("Wombat", "pondering", "All over") if word in text]

    assert kept() == ["Wombat", "pondering", "All over"]
    assert kept("--no-tools") == ["pondering", "All over"]
    assert kept("--no-thinking") == ["Wombat", "All over"]


def test_a_note_opens_with_the_outline(transcript, journal):
    transcript.prompt("fix the <img src=x> tag").edit("/x/app/a.py").reply("The tag is closed now.")

    body = journal.ingest(transcript.title("Tag")).ok("export", "0").partition("\n---\n\n")[2]

    assert body.split("\n\n")[:7] == [
        "# Tag",
        "Changed a.py",
        "## Outline",
        "- “fix the \\<img src=x> tag”\n  - The tag is closed now. (1 file)",
        "**Files:** `a.py +2 -1`",
        "**Ended:** The tag is closed now.",
        "## Session",
    ]


def test_each_day_links_to_its_sessions(new, journal, vault):
    long = new().chat().title("A ](b) [née").at("2026-03-04T10:00:00Z").chat()
    short = new(cwd="/x/site").chat()
    journal.ingest(long, short, new().prompt("a trivial one"))

    saved = journal.json("export", "--output-dir", str(vault), "--daily")

    paths = {one["session_id"]: one["path"] for one in saved}
    assert sorted(path.name for path in (vault / "daily").iterdir()) == [
        "2026-03-02.md",
        "2026-03-04.md",
    ]
    assert list(map(str, links(vault / "daily/2026-03-02.md"))) == [paths[long.id], paths[short.id]]
    assert "[A \\](b) \\[née](" in (vault / "daily/2026-03-04.md").read_text("utf-8")
    assert journal.ok("export", "--output-dir", str(vault), "--daily") == ""


def test_a_narrow_export_keeps_the_days_other_links_and_follows_a_rename(new, journal, vault):
    first, second = new().chat(), new().chat("another matter")
    journal.ingest(first, second).ok("export", "--output-dir", str(vault), "--daily")

    journal.ingest(first.title("Renamed")).ok(
        "export", first.id, "--output-dir", str(vault), "--daily"
    )

    linked = links(vault / "daily/2026-03-02.md")
    assert [path.name for path in linked if path.is_file()] == [
        "2026-03-02-renamed.md",
        "2026-03-02-another-matter.md",
    ]


def test_a_daily_note_of_ones_own_or_an_edited_one_is_left_alone(transcript, new, journal, vault):
    (vault / "daily").mkdir(parents=True)
    (own := vault / "daily/2026-03-02.md").write_text("Mine")
    journal.ingest(transcript.chat()).ok("export", "--output-dir", str(vault), "--daily")
    (written,) = set((vault / "daily").iterdir()) - {own}
    written.write_text(edited := written.read_text("utf-8") + "My words", "utf-8")

    outcome = journal.ingest(new().chat()).run("export", "--output-dir", str(vault), "--daily")

    assert (own.read_text(), written.read_text("utf-8")) == ("Mine", edited)
    assert "was edited" in outcome.err


def test_evidence_has_each_calls_summary_and_a_failures_first_lines(transcript, journal):
    output = f"\nFAILED with {KEY}\n" + "\n".join(map(str, range(99)))
    journal.ingest(transcript.chat().edit("/x/app/a.py").bash("make test", output, is_error=True))

    events = json.loads(journal.ok("export", "0", "--format", "events", "--evidence"))

    assert [(one["summary"], one.get("error")) for one in events[-2:]] == [
        ("a.py +2 -1", None),
        ("make test", "FAILED with ghp_[redacted]\n0\n1\n2\n3"),
    ]
    assert "make test" not in journal.ok("export", "0", "--format", "events")


@pytest.mark.parametrize(
    "options", ["0 --evidence", "0 --daily", "--daily --format html --output-dir out"]
)
def test_options_that_do_not_go_together_are_refused(transcript, journal, options):
    option = re.search("--evidence|--daily", options)[0]

    assert option in journal.ingest(transcript.chat()).refuses("export", *options.split())
