"""Whatever is wrong with one line, the others are read."""

import copy
import json
from random import Random

import pytest

from journal.agents.claude_code import AGENT
from journal.agents.common import run_reader
from tests import generator
from tests.builder import line

QUIET = (0, "", "")


@pytest.fixture
def lines(transcript):
    return [line(r) for r in transcript.prompt("alpha").prompt("béta").prompt("gamma").records]


def test_a_last_line_cut_short_is_read_once_it_is_whole(transcript, journal, lines):
    transcript.save(lines[0] + lines[1][:50])
    assert journal.run("ingest", "--quiet", "--strict") == QUIET
    assert journal.prompts() == ["alpha"]

    transcript.save()

    assert journal.run("ingest", "--quiet", "--strict") == QUIET
    assert journal.prompts() == ["alpha", "béta", "gamma"]


def test_a_whole_last_record_without_a_newline_is_read_once(transcript, journal, lines):
    transcript.save(lines[0].rstrip())
    assert journal.ingest().prompts() == ["alpha"]

    assert journal.ingest(transcript).prompts() == ["alpha", "béta", "gamma"]


@pytest.mark.parametrize(
    "join",
    [
        lambda a, b, c: a.rstrip() + b + c,
        lambda a, b, c: a + c[:70] + b + c,
        lambda a, b, c: a + c[:-3] + b + c,
        lambda a, b, c: a + b"\0" * 4096 + b + c,
    ],
    ids=["two on a line", "torn in a string", "torn at its end", "NULs"],
)
def test_every_whole_record_on_a_line_is_kept(transcript, journal, lines, join):
    transcript.save(join(*lines))

    assert journal.ingest().prompts() == ["alpha", "béta", "gamma"]


@pytest.mark.parametrize(
    "bad", [b"# a comment", b"[1, 2]", b"null", b'"text"', b"{}", b'{"type": 7}', b"[" * 100_000]
)
def test_a_bad_line_is_reported_once_with_its_place(transcript, journal, lines, bad):
    transcript.save(lines[0] + bad + b"\n" + lines[2])

    first = journal.run("ingest", "--quiet")

    assert first.status == 0 and f"{transcript.path}:2:" in first.err
    assert journal.prompts() == ["alpha", "gamma"]
    assert journal.run("ingest", "--quiet", "--strict", "--rebuild") == QUIET


def test_strict_fails_on_a_damaged_line(transcript, journal, lines):
    transcript.save(b"junk\n" + lines[0])

    assert journal.run("ingest", "--strict").status == 1


@pytest.mark.parametrize("field", ["uuid", "cwd", "timestamp", "gitBranch", "isMeta", "origin"])
@pytest.mark.parametrize("value", [None, 7.5, [], {"a": [None]}], ids=repr)
def test_a_field_of_another_type_costs_only_that_field(transcript, journal, field, value):
    assert journal.ingest(transcript.prompt("alpha", **{field: value})).prompts() == ["alpha"]


@pytest.mark.parametrize("odd", [rb"\ud83d", b"\xff\xfe", rb"\u0000", "\u2028".encode()], ids=repr)
def test_words_on_both_sides_of_an_odd_character_are_found(transcript, journal, odd):
    transcript.prompt("left@right").bash("echo in@put", "out@come")
    transcript.save(transcript.bytes().replace(b"@", odd))

    assert journal.run("ingest", "--quiet", "--strict") == QUIET
    for word in ("left", "right", "put", "out", "come"):
        assert journal.json("search", word)["match"] == "exact"
    assert "\0" not in journal.prompts()[0]


@pytest.mark.parametrize(
    "vary",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b"\n  \n"),
        lambda data: b"".join(
            json.dumps(json.loads(x)).encode() + b"\n" for x in data.splitlines()
        ),
        lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
    ],
    ids=["BOM", "CRLF", "blank lines", "spaces", "UTF-16"],
)
def test_another_spelling_of_a_file_gives_the_same_rows(transcript, journal, other, vary):
    journal.ingest(generator.grow(transcript, Random(1), 60))
    transcript.save(vary(transcript.bytes()))

    assert other.run("ingest", "--quiet", "--strict") == QUIET
    assert other.derived() == journal.derived()


def test_files_without_conversation_are_no_sessions(new, journal):
    new().save()
    new().note("file-history-snapshot").note("ai-title", aiTitle="Nothing").save()

    assert journal.run("ingest", "--quiet", "--strict") == QUIET
    assert journal.listed("--all") == []


ODD_VALUES = [None, True, -1, 2**70, 1e308, "", "\ud800", "\0", [], [None], [[]], {}, {"type": 1}]


def _mutated(record, random):
    record = copy.deepcopy(record)
    holder, key = record, random.choice(list(record))
    while isinstance(holder[key], dict | list) and holder[key] and random.random() < 0.8:
        holder = holder[key]
        key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    holder[key] = random.choice(ODD_VALUES)
    data = bytearray(line(record).rstrip())
    for _ in range(random.choice([0, 0, 0, 1, 5])):
        at = random.randrange(len(data) + 1)
        data[at : at + random.choice([0, 1, 30])] = random.randbytes(random.randint(0, 2))
    return bytes(data)


@pytest.mark.parametrize("seed", range(5))
def test_a_mutated_record_never_raises_or_drops_a_neighbour(new, transcript, journal, seed):
    random = Random(seed)
    victims = generator.grow(new(), random, 400).records
    for number in range(len(victims)):
        transcript.prompt(f"neighbour {number}")
    pairs = zip(victims, transcript.records, strict=True)
    data = b"".join(_mutated(victim, random) + b"\n" + line(good) for victim, good in pairs)

    read = {record.uuid for record in run_reader.records(AGENT, [data])}
    transcript.save(data)

    assert read >= {record["uuid"] for record in transcript.records}
    kept = [text for text in journal.ingest().prompts() if text.startswith("neighbour")]
    assert len(kept) == len(victims)
    for form in ("md", "html", "json", "events"):
        assert journal.ok("export", transcript.id, "--format", form)
    journal.assert_sound()
