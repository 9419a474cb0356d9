"""A file that is rewritten costs what changed in it. Work is counted, never timed."""

from random import Random

import pytest

from journal.agents.claude_code import schema
from journal.store import archive, archive_chunks, database
from tests import harm


def generations(journal, transcript):
    with database.reading(journal.db) as db:
        return [archive.read_all(db, file) for file in archive.of_session(db, transcript.id)]


def archived_bytes(journal):
    return journal.value(
        "SELECT sum(length(data) + coalesce(length(recipe), 0)) FROM archive_chunks"
    )


def lose_last_line_and_go_on(transcript, number):
    transcript.records.pop()
    return transcript.prompt(f"take {number}").reply(f"reply {number}")


def change_first_line_and_go_on(transcript, number):
    transcript.records[0] = {"type": "custom-title", "customTitle": "title " * number}
    return transcript.prompt(f"take {number}")


@pytest.mark.parametrize("rewrite", [lose_last_line_and_go_on, change_first_line_and_go_on])
def test_twenty_rewrites_share_their_bytes(transcript, journal, other, rewrite):
    journal.ingest(harm.padded(transcript.title("t").chat(), Random(1), 2_000_000).reply())
    size, archived, versions = (
        journal.db.stat().st_size,
        archived_bytes(journal),
        [transcript.bytes()],
    )

    for number in range(1, 21):
        versions.append(rewrite(transcript, number).bytes())
        journal.hook(transcript)

    assert journal.db.stat().st_size < 2 * size and archived_bytes(journal) < 1.1 * archived
    assert generations(journal, transcript) == versions
    other.ok("merge", journal.db)
    assert generations(other, transcript) == versions and archived_bytes(other) < 1.1 * archived
    assert other.derived() == journal.derived()
    journal.assert_sound()


@pytest.mark.parametrize("seed", range(3))
def test_any_edits_come_back_byte_for_byte(transcript, journal, seed):
    random, versions = Random(seed), []
    data = bytearray(random.randbytes(archive_chunks.CHUNK_BYTES + 300_000))
    journal.ingest(transcript.chat())

    for _ in range(6):
        for _ in range(random.randint(1, 4)):
            at = random.choice(
                [0, archive_chunks.CHUNK_BYTES - 9, random.randrange(len(data)), len(data)]
            )
            data[at : at + random.choice([0, 1, 90_000])] = random.randbytes(
                random.choice([1, 70_000])
            )
        versions.append(bytes(data))
        transcript.side_file("log.txt", data)
        journal.ingest()

    held = generations(journal, transcript)
    assert all(any(one.startswith(version) for one in held) for version in versions)
    assert archived_bytes(journal) < 1.5 * len(data)


def test_a_shared_frame_that_rots_costs_only_what_no_source_has(transcript, journal):
    journal.ingest(harm.padded(transcript.chat(), Random(1), 300_000).reply("a wombat"))
    for number in range(3):
        journal.ingest(lose_last_line_and_go_on(transcript, number))
    versions = generations(journal, transcript)
    harm.flip_bit(journal, transcript)

    (loss,) = journal.json("doctor", "--repair", "--yes")["lost"]

    assert sorted(generations(journal, transcript)) == sorted(versions[1:])
    assert "once had" in loss["message"] and journal.found("wombat") == [transcript.id]
    journal.ok("restore", transcript.id, "--to", "out")


@pytest.fixture
def work(monkeypatch):
    """Runs something, and returns the lines that it decoded and the steps that SQLite took."""
    counts, connect, decode_line = [0, 0], database.connect, schema.decode_record

    def tick(index, by):
        counts[index] += by

    def counting_connect(*arguments):
        db = connect(*arguments)
        db.set_progress_handler(lambda: tick(1, 100), 100)
        return db

    monkeypatch.setattr(database, "connect", counting_connect)
    monkeypatch.setattr(schema, "decode_record", lambda data: tick(0, 1) or decode_line(data))

    def measure(action, *arguments):
        counts[:] = 0, 0
        action(*arguments)
        return tuple(counts)

    return measure


def test_a_hook_reads_what_changed_and_not_every_generation(transcript, journal, work):
    for number in range(1000):
        transcript.bash(f"make {number}", "output " * 150)
    journal.ingest(transcript.reply())

    lines = [work(journal.hook, lose_last_line_and_go_on(transcript, n))[0] for n in range(30)]

    assert max(lines) < 200 and len(journal.prompts()) == 30


def test_side_files_cost_in_proportion_to_their_number(new, journal, other, work):
    def steps(one, files):
        transcript = new().chat().save()
        for number in range(files):
            transcript.side_file(f"{number}.txt", b"output")
        return work(one.ok, "ingest", transcript.path)[1]

    assert steps(other, 800) < 5 * steps(journal, 200)


def test_a_hook_does_not_read_or_write_each_subagent_again(transcript, journal, work, monkeypatch):
    statements, connect = [], database.connect

    def tracing_connect(*arguments):
        db = connect(*arguments)
        db.set_trace_callback(statements.append)
        return db

    def statements_after(count):
        agents = [transcript.delegate(f"task {n}", f"a{count}x{n}").reply() for n in range(count)]
        journal.ingest(transcript, *agents)
        transcript.delegate("one more", f"late{count}").save()
        statements.clear()
        assert work(journal.hook, transcript)[0] < 10
        return len(statements)

    monkeypatch.setattr(database, "connect", tracing_connect)
    few, many = statements_after(10), statements_after(300)

    assert 0 < many <= few < 310
    assert journal.value("SELECT count(DISTINCT subagent_id) FROM tool_calls") == 312
