import sqlite3
from contextlib import closing

import pytest

from tests.builder import PNG, image, text


@pytest.fixture
def doomed(new, journal):
    transcript = new(cwd="/x/xyzzyproject").chat([text("xyzzyprompt 绝密计划"), image()])
    agent = transcript.bash("xyzzyinput", "xyzzyoutput").delegate("look").reply("xyzzyagent")
    transcript.side_file("log.txt", b"xyzzyside")
    holder = new().note("summary", summary="xyzzysummary", leafUuid=transcript.last_uuid).chat()
    journal.ingest(transcript, agent, holder).ok("note", transcript.id, "xyzzynote")
    return transcript


def test_the_text_is_in_no_byte_and_does_not_come_back(journal, doomed):
    traces = (b"xyzzy", "绝密".encode(), PNG[-30:])
    assert all(trace in journal.everything_held() for trace in traces)

    # An open connection keeps the WAL in being.
    with closing(sqlite3.connect(journal.db)) as db:
        db.execute("SELECT * FROM sessions").fetchall()
        said = journal.ok("forget", doomed.id, "--yes")
        assert not any(trace in journal.everything_held() for trace in traces)

    assert str(doomed.path) in said and doomed.path.read_bytes() == doomed.bytes()
    journal.ingest(doomed.prompt("xyzzymore")).ok("ingest", "--rebuild")
    assert b"xyzzy" not in journal.everything_held() and len(journal.listed()) == 1
    journal.assert_sound()


def test_undo_lets_it_back(journal, doomed):
    before = journal.messages()
    journal.ok("forget", doomed.id, "--yes")

    journal.ok("forget", doomed.id[:8], "--undo")

    assert journal.ingest().messages() == before
    assert journal.session(doomed).title == "xyzzysummary"
    assert journal.run("restore", "00000002").status == 0


@pytest.mark.parametrize(("answer", "status", "left"), [("y\n", 0, 1), ("\n", 1, 2), ("", 2, 2)])
def test_it_asks_first(journal, doomed, answer, status, left):
    outcome = journal.run("forget", "--project", "xyzzyproject", stdin=answer)

    assert doomed.id in outcome.err
    assert (outcome.status, len(journal.listed())) == (status, left)


def test_a_projects_loose_summaries_go_with_it(new, journal, doomed):
    loose = new(cwd="/x/xyzzyproject").note("summary", summary="xyzzy", leafUuid="never seen")
    journal.ingest(loose)

    journal.ok("forget", "--project", "xyzzyproject", "--yes")

    assert b"xyzzy" not in journal.everything_held()


def test_a_summary_of_what_was_not_yet_read_is_kept_out_too(new, journal, doomed):
    doomed.prompt("more").save()
    holder = new().note("summary", summary="xyzzylate", leafUuid=doomed.last_uuid).chat()

    journal.ok("forget", doomed.id, "--yes")

    assert b"xyzzy" not in journal.ingest(holder).everything_held()


def test_a_fork_that_repeats_the_text_is_named(transcript, journal):
    journal.ingest(transcript.chat(), transcript.fork("fork").prompt("more"))

    assert "remains in session fork" in journal.ok("forget", transcript.id, "--yes")


def test_a_name_that_fits_two_projects_is_refused(new, journal):
    journal.ingest(new(cwd="/x/work/api").chat(), new(cwd="/x/oss/api").chat())

    assert "several projects" in journal.refuses("forget", "--project", "api", "--yes")
