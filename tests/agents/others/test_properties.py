"""Random sessions of each agent, arriving in pieces or damaged."""

import json
from random import Random

import pytest

from journal.derive import parse_step
from tests import harm
from tests.agents.others.writers import Copilot, Cursor, OpenCode, each, read
from tests.driver import Journal
from tests.generator import words

STEPS = (
    lambda s, r: s.prompt(words(r)),
    lambda s, r: s.prompt("go on"),
    lambda s, r: s.reply(words(r)),
    lambda s, r: s.reply("Done"),
    lambda s, r: s.run(words(r), words(r), code=r.choice([0, 0, 1])),
    lambda s, r: s.run("git commit -m 'Mend it'", f"[main {r.getrandbits(32):08x}] Mend it"),
    lambda s, r: s.edit("/x/app/a.py", words(r), words(r)),
    lambda s, r: s.delegate(words(r)) if isinstance(s, Copilot) else s,
    lambda s, r: s.finish(),
)
ODD_VALUES = (None, True, -1, 1e308, 10**30, "", "\ud800", [], [None], {}, {"type": []})


def grow(session, random, steps):
    for step in random.choices(STEPS, k=steps):
        step(session, random)
    return session


def history(writer, random):
    sessions = [grow(writer(n).prompt(f"{n} {words(random)}"), random, 14) for n in (1, 2)]
    if writer is not Cursor:
        sessions.append(grow(sessions[0].fork(3).prompt("Another way"), random, 6))
    return sessions


@each()
@pytest.mark.parametrize("seed", range(3))
def test_one_result_however_it_arrived(writer, journal, other, tmp_path, monkeypatch, seed):
    random = Random(seed)
    sessions, pieces = history(writer, random), []
    for session in sessions:
        cuts = sorted([*random.sample(range(session.size), 4), session.size])
        times = sorted(random.random() for _ in cuts)
        pieces += [(at, cut, session) for at, cut in zip(times, cuts, strict=True)]

    for _, cut, session in sorted(pieces, key=lambda piece: piece[0]):
        outcome = journal.run("ingest", "--quiet", "--strict", session.save(cut).home)
        assert outcome == (0, "", "")

    at_once = read(other, *sessions).derived()
    assert len(other.listed("--all")) == len(sessions)
    assert journal.derived() == at_once
    assert journal.value("SELECT count(*) = count(DISTINCT session_id) FROM archive_files")
    journal.assert_sound()
    journal.ok("ingest", "--rebuild")
    assert journal.derived() == at_once
    monkeypatch.setattr(parse_step, "STEP_BYTES", 700)
    assert read(Journal(tmp_path / "stepped.db"), *sessions).derived() == at_once


@each(but=[OpenCode])
@pytest.mark.parametrize("seed", range(3))
def test_a_torn_line_costs_no_other(writer, journal, seed):
    random, session = Random(seed), writer()
    for number in range(8):
        session.prompt(f"Request {number}").run(words(random), words(random)).reply(words(random))
    lines = session.save().bytes().splitlines(keepends=True)
    torn = random.sample(range(len(lines) - 1), 4)
    lost = b"".join(lines[index] for index in torn)
    for index in torn:
        lines[index] = lines[index][: random.randrange(1, len(lines[index]) - 2)] + b"\n"
    session.path.write_bytes(b"".join(lines))

    outcome = journal.run("ingest", session.home)

    assert outcome.status == 0 and outcome.err.count(": not JSON") == len(torn)
    whole = {f"Request {n}" for n in range(8) if f"Request {n}".encode() not in lost}
    assert whole <= set(journal.prompts())
    assert journal.restored(journal.only_session()) == b"".join(lines)


def _places(value):
    """Yield each container inside a JSON value with each of its keys."""
    is_container = isinstance(value, dict | list)
    for key in (value if isinstance(value, dict) else range(len(value))) if is_container else ():
        yield value, key
        yield from _places(value[key])


@each()
@pytest.mark.parametrize("seed", range(3))
def test_a_field_of_any_type_stops_nothing(writer, journal, seed):
    random = Random(seed)
    session = grow(writer().prompt("First"), random, 80)
    session.lines = json.loads(json.dumps(session.lines))
    places = [
        (holder, key)
        for line in session.lines
        for holder, key in _places(line)
        # The writer itself goes by these.
        if not (writer is OpenCode and key in ("parts", "time", "created"))
    ]
    for holder, key in random.sample(places, len(places) // 12):
        holder[key] = random.choice(ODD_VALUES)
    session.prompt("The last request")
    if writer is OpenCode:
        session.save()
    else:
        session.path.parent.mkdir(parents=True)
        session.path.write_text("".join(json.dumps(line) + "\n" for line in session.lines))

    assert journal.run("ingest", session.home).status == 0
    assert "The last request" in journal.prompts()
    for session_id in journal.listed("--all"):
        assert journal.ok("show", session_id, "--full")


@each()
@pytest.mark.parametrize("table", ["archive_files", "sightings", "sessions", "messages"])
def test_a_damaged_page_is_repaired(writer, journal, table):
    sessions = history(writer, Random(0))
    before = read(journal, *sessions).derived()
    harm.zero_leaf(journal, table)

    journal.ok("doctor", "--repair", "--yes")
    journal.run("ingest")

    assert journal.derived() == before
    journal.assert_sound()


@each()
def test_a_damaged_chunk_is_healed_from_its_source(writer, journal):
    session = grow(writer().prompt("First"), Random(0), 20)
    before, held = read(journal, session).derived(), journal.restored(session)
    harm.flip_bit(journal, session)

    journal.run("ingest", "--rebuild")

    assert (journal.derived(), journal.restored(session)) == (before, held)
    journal.assert_sound()
