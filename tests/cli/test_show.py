import pytest


@pytest.fixture
def shown(transcript, journal):
    parent = transcript.prompt("fix it").thinking("pondering").reply("Use **bold** moves").last_uuid
    transcript.prompt("wrong turn").prompt("right turn", parentUuid=parent)
    transcript.edit("/x/app/src/app.py", "a\nb\nc\n", "1\n2\n3\n4\n")
    agent = transcript.bash("seq 50", "\n".join(f"row {n}" for n in range(50))).delegate("look")
    transcript.record("system", subtype="compact_boundary").prompt("go on")
    journal.ingest(transcript, agent)
    return lambda *options: journal.ok("show", transcript.id, *options)


@pytest.mark.parametrize(
    "part",
    [
        "▌ fix it",
        "Use bold moves",
        "● Edit src/app.py +4 -3\n",
        "│ row 2\n    │ … 47 more lines",
        "Chapter 2",
        "rewound",
        "subagent: journal show agent-a1",
        "tokens · <$0.01",
    ],
)
def test_a_session_shows(shown, part):
    assert part in shown()


def test_options(shown):
    assert "pondering" not in shown() and "pondering" in shown("--thinking")
    assert "Edit" not in shown("--no-tools")
    assert "row 49" in shown("--full") and "row 30" in shown("--around", "ROW 30")


def test_around_text_that_is_not_there(shown, journal):
    assert "Nothing in session" in journal.refuses("show", "0", "--around", "zzqq", status=1)
