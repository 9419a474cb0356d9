import shutil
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


@pytest.mark.parametrize("around", [b'{"type":"user","mess%s\n', b'{"a":[%s,\n', b'{"x%s'])
def test_a_second_copy_of_a_summary_is_erased_from_a_torn_line(new, journal, doomed, around):
    holder = new().note("summary", summary="xyzzytorn", leafUuid=doomed.last_uuid).chat()
    holder.save(holder.bytes() + around % holder.bytes().partition(b"\n")[0])

    journal.ingest().ok("forget", doomed.id, "--yes")

    assert b"xyzzy" not in journal.everything_held()


def test_a_fork_that_repeats_the_text_is_named(transcript, journal):
    journal.ingest(transcript.chat(), transcript.fork("fork").prompt("more"))

    assert "remains in session fork" in journal.ok("forget", transcript.id, "--yes")


def test_a_name_that_fits_two_projects_is_refused(new, journal):
    journal.ingest(new(cwd="/x/work/api").chat(), new(cwd="/x/oss/api").chat())

    assert "several projects" in journal.refuses("forget", "--project", "api", "--yes")


@pytest.fixture
def free_space(monkeypatch):
    def leave(size):
        usage = shutil.disk_usage(".")
        monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=size))

    return leave


def test_without_room_it_says_what_it_needs_and_changes_nothing(journal, doomed, free_space):
    before, size = journal.derived(), journal.db.stat().st_size
    free_space(size * 1.2)

    assert f"needs {size * 2.2 / 1e6:.1f} MB" in journal.refuses("forget", doomed.id, "--yes")
    assert journal.derived() == before


def test_a_scrub_that_is_owed_and_has_no_room_stops_no_ingest(new, journal, doomed, free_space):
    journal.rows("INSERT INTO journal_state VALUES ('scrub_owed', '1')")
    free_space(1000)
    later = new().chat("a wombat").note("hologram").save()

    outcome = journal.run("ingest")

    assert outcome.status == 1 and "free space" in outcome.err and "hologram" in outcome.err
    assert journal.found("wombat") == [later.id] and journal.run("ingest", "-q") == (0, "", "")
    assert journal.checks()["forgetting"]["status"] == "failure"
    free_space(10**9)
    assert "forgetting" not in journal.ingest().checks()


def test_a_projects_files_that_make_no_session_go_with_it(new, journal, doomed):
    titled = new(cwd="/x/xyzzyproject").title("xyzzytitle")
    new(cwd="/x/xyzzyproject").side_file("out.txt", b"xyzzyorphan")
    new(cwd="/x/xyzzyproject2").side_file("out.txt", b"neighbour")
    assert b"xyzzyorphan" in journal.ingest(titled).everything_held()

    journal.ok("forget", "--project", "xyzzyproject", "--yes")

    held = journal.ingest().everything_held()
    assert b"xyzzytitle" not in held and b"xyzzyorphan" not in held and b"neighbour" in held


def test_a_line_of_history_that_was_not_understood_goes_with_its_session(journal, doomed, home):
    (home / ".claude/history.jsonl").write_text(
        f'{{"v": 2, "sessionId": "{doomed.id}", "said": "xyzzyone"}}\n'
        '{"v": 2, "said": "xyzzyprompt 绝密计划"}\n{"v": 2, "said": "unrelated"}\n',
        encoding="utf-8",
    )

    journal.ingest().ok("forget", doomed.id, "--yes")

    assert b"xyzzy" not in journal.everything_held() and b"unrelated" in journal.everything_held()
