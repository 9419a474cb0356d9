import json
import os
import shutil
import subprocess

import pytest

from tests.driver import files_in, posix_only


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


@pytest.fixture
def launched(new, journal, home, stand_in):
    """A deleted session that began in an awkward directory and worked in another."""
    directory = home / "it's $(a) dir"
    directory.mkdir()
    transcript = new(cwd=directory).prompt("go").using(cwd="/x/else").chat()
    journal.ingest(transcript)
    transcript.path.unlink()
    stand_in("claude", "print(json.dumps([os.getcwd(), *sys.argv[1:]]))")
    return transcript, directory


@posix_only
def test_resume_restores_and_runs_claude_where_it_was_launched(journal, launched):
    transcript, directory = launched

    outcome = journal.spawn("resume", "0")

    assert json.loads(outcome.out) == [str(directory), "--resume", transcript.id]
    assert transcript.path.read_bytes() == transcript.bytes()


@posix_only
def test_the_printed_command_works_in_a_shell(journal, launched):
    transcript, directory = launched

    printed = subprocess.check_output(journal.ok("resume", "0", "--print"), shell=True)

    assert json.loads(printed) == [str(directory), "--resume", transcript.id]


def test_what_is_missing_is_explained(journal, launched, home):
    (home / "bin/claude").unlink()
    assert "no `claude` on your PATH" in journal.refuses("resume", "0")

    launched[1].rmdir()
    assert "no longer exists" in journal.refuses("resume", "0")
