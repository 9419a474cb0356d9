import pytest

from tests.driver import posix_only


def test_it_tells_how_things_stand_with_a_remedy_for_each_fault(new, journal, home):
    gone, damaged = new().chat(), new().chat().note("hologram")
    damaged.save(damaged.bytes() + b"junk\n")
    journal.ingest(gone)
    gone.path.unlink()
    (home / ".claude/settings.json").write_text('{"cleanupPeriodDays": 7}')
    journal.ingest().ok("hook", "install")

    found = journal.checks()

    assert "1 transcript; 2 sessions read from it, 2026-03-02" in found["source"]["summary"]
    assert "1 session whose" in found["only copy"]["summary"]
    assert "7 days" in found["cleanup"]["summary"]
    assert (found["hook"]["status"], found["cron"]["summary"]) == ("ok", "Not set up")
    assert found["unknown record types"]["details"] == ["hologram (1 record)"]
    assert found["damaged lines"]["details"] == [f"{damaged.path}:6: not JSON."]
    assert all(check["remedy"] for check in found.values() if check["status"] != "ok")


def test_it_works_before_there_is_a_journal(journal):
    assert "Run `journal ingest`" in journal.ok("doctor") and not journal.db.exists()


@posix_only
def test_a_readable_journal_is_a_warning(journal):
    journal.ingest().db.chmod(0o644)

    assert journal.checks()["file modes"]["status"] == "warning"


@pytest.mark.parametrize(
    ("harm", "name"),
    [
        ("UPDATE messages SET text = 'tampered'", "search indexes"),
        ("UPDATE archive_chunks SET checksum = x'00000000'", "archive checksums"),
        ("DELETE FROM projects", "sqlite"),
    ],
)
def test_deep_finds_damage(transcript, journal, harm, name):
    journal.ingest(transcript.chat()).rows(harm)

    assert journal.checks("--deep")[name]["status"] == "failure"
    assert journal.run("doctor", "--deep").status == 1


def test_read_commands_mention_an_old_ingest(transcript, journal):
    journal.ingest(transcript.chat())
    assert "last ingest" not in journal.run("list").err

    journal.rows(
        "UPDATE journal_state SET value = '2020-01-01T00:00Z' WHERE key = 'last_ingest_at'"
    )

    assert journal.checks()["last ingest"]["status"] == "warning"
    for command in (["list"], ["search", "build"], ["show", "0"], ["stats"]):
        assert "The last ingest was" in journal.run(*command).err


def test_damaged_lines_take_one_line_unless_asked_for(transcript, journal):
    transcript.chat().save(transcript.bytes() + b"junk\n" * 40)
    journal.ingest()

    (said,) = (line for line in journal.ok("doctor").splitlines() if " lines" in line)

    assert "40 harmless lines" in said and "not JSON" not in journal.ok("doctor")
    assert f"{transcript.path}:5: not JSON" in journal.ok("doctor", "--deep")
