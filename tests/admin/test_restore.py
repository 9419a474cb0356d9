import os
import shutil

import pytest

from tests.driver import files_in


def test_everything_comes_back_byte_for_byte(transcript, journal, projects):
    agent = transcript.chat().delegate("look").save()
    agent.path.with_suffix(".meta.json").write_text("{}")
    transcript.side_file("shot.bin", bytes(range(256)))
    transcript.save(b"\xef\xbb\xbf" + transcript.bytes() + b"junk\r\n{cut")
    before = files_in(projects)
    journal.ingest()
    shutil.rmtree(projects)

    written = journal.ok("restore", transcript.id).splitlines()

    assert files_in(projects) == before and len(written) == 4
    assert os.name == "nt" or {os.stat(path).st_mode & 0o777 for path in written} == {0o600}


def test_it_never_overwrites_and_writes_the_longest_generation(transcript, journal, home):
    whole = journal.ingest(transcript.chat()) and transcript.bytes()
    transcript.records = []
    journal.ingest(transcript.prompt("a stub"))

    refused, elsewhere = journal.run("restore", "0"), journal.run("restore", "0", "--to", "out")

    assert refused.status == 1 and transcript.path.read_bytes() == transcript.bytes()
    assert (home / "out" / transcript.path.name).read_bytes() == whole
    assert "1 other version" in elsewhere.err


@pytest.mark.parametrize("name", ["../escaped.jsonl", "{home}/escaped.jsonl", "link/escaped.jsonl"])
def test_it_never_writes_outside_its_folder(transcript, journal, home, name):
    journal.ingest(transcript.chat()).rows(
        "UPDATE archive_files SET name = ?", name.format(home=home)
    )
    (home / "out").mkdir()
    (home / "out/link").symlink_to(home)

    assert "outside" in journal.refuses("restore", "0", "--to", "out")
    assert not (home / "escaped.jsonl").exists()


def test_a_longer_copy_that_was_set_aside_gives_way_to_the_transcript(transcript, journal):
    transcript.chat().chat().chat().save().path.rename(f"{transcript.path}.superseded-1")
    transcript.records.clear()
    journal.ingest(transcript.prompt("went on"))
    transcript.path.unlink()

    journal.ok("restore", transcript.id)

    assert transcript.path.read_bytes() == transcript.bytes()


def test_a_copy_in_another_account_is_not_taken_for_its_own(transcript, journal, home):
    journal.ingest(transcript.chat())
    shutil.copytree(home / ".claude", home / ".claude-work")
    transcript.path.unlink()

    journal.ok("restore", transcript.id)

    assert transcript.path.read_bytes() == transcript.bytes()
