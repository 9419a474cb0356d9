"""`--session`, `--hits` and `--regex`."""

import pytest

from journal.search import regexes
from tests.driver import marked


def test_one_session_is_searched_with_its_subagents(new, journal):
    parent, other = new().chat("a wombat"), new().chat("another wombat")
    agent = parent.delegate("count them").reply("Two wombats.")
    journal.ingest(parent, agent, other)

    (result,) = journal.json("search", "wombat", "--session", parent.id[:8])["results"]

    assert {hit["session_id"] for hit in result["hits"]} == {parent.id, agent.id}
    assert "No session" in journal.refuses("search", "wombat", "--session", "ffff", status=1)


def test_one_session_shows_more_than_three_hits(transcript, journal):
    for place in ("barn", "field", "cellar", "attic", "garden"):
        transcript.prompt(f"{place} wombat").reply()
    journal.ingest(transcript)

    outcome = journal.run("search", "wombat", "--session", "last", "--limit", 4)

    assert outcome.out.count("prompt: ") == 4
    assert "4 of 6 hits (--hits shows them all)" in outcome.err
    lines = journal.ok("search", "wombat", "--session", "last", "--limit", 2, "--hits")
    assert len(lines.splitlines()) == 2


def test_no_match_in_a_session_counts_the_others(new, journal):
    without = new().chat()
    journal.ingest(without, new().chat("a wombat"))

    outcome = journal.run("search", "wombat", "--session", without.id)

    assert outcome == (1, "", "No match here. Without the filters, 1 session matches.\n")


def test_every_hit_is_on_a_line_that_show_can_open(new, journal):
    made = [new().chat() for _ in range(12)]
    for number in range(5):
        made[0].prompt("go on").reply(f"wombat\tnumber {number}\nand more")
    journal.ingest(*(one.bash("ls", "wombat.txt") for one in made))

    lines = [line.split("\t") for line in journal.ok("search", "wombat", "--hits").splitlines()]

    assert len(lines) == 17 and {len(fields) for fields in lines} == {5}
    assert [fields[4] for fields in lines[:5]] == [f"wombat number {n} and more" for n in range(5)]
    session, anchor, *_ = lines[3]
    assert "number 3" in journal.ok("show", session, "--around", anchor)
    assert len(journal.ok("search", "wombat", "--hits", "--limit", 1).splitlines()) == 6


def test_hits_of_nothing_exit_1(journal, saying):
    saying("a wombat")

    assert journal.run("search", "aardvark", "--hits") == (1, "", "No match.\n")


@pytest.mark.parametrize(
    ("expression", "match"),
    [(r"ENT-\d{3}\b", "ENT-221"), (r"^panic: .*nil", "panic: a nil"), ("超.|zzz", "超时")],
)
def test_a_regular_expression_finds_and_marks_its_matches(new, journal, expression, match):
    wanted = new().chat().bash("make", "ENT-221 超时\npanic: a nil map")
    journal.ingest(wanted, new().chat("ENT-2210, no panic: nil"))

    (result,) = journal.json("search", "--regex", expression)["results"]

    assert (result["session_id"], marked(result)) == (wanted.id, [match])


def test_a_regular_expression_keeps_to_the_filters(new, journal):
    said, ran = new().chat("wombat7"), new().chat().bash("echo wombat8")
    journal.ingest(said, ran, new(cwd="/x/lib").chat("wombat9"))

    assert journal.found("--regex", r"wombat\d", "--in", "prompt", "--project", "app") == [said.id]
    assert journal.found("--regex", r"wombat\d", "--tool", "Bash") == [ran.id]


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("(", "not a regular expression"),
        ("a{2,1}", "not a regular expression"),
        (r"\p{Wombat}", "not a regular expression"),
        ("((a{999}){999}){999}", "repeats too much"),
        ("a" * 2000, "at most 1,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_regular_expression_is_refused(journal, saying, expression, cause):
    saying("a wombat")

    assert cause in journal.refuses("search", "--regex", expression)


def test_a_regular_expression_that_would_never_end_is_stopped(journal, saying, monkeypatch):
    saying("a" * 200 + "!")
    monkeypatch.setattr(regexes, "SPARE_SECONDS", 0.05)

    assert "takes too long" in journal.refuses("search", "--regex", "(a|aa)+$")


def test_a_regular_expression_does_not_unmask_a_secret(journal, saying):
    saying("password=Zq8Lm2Vx9 is it")

    assert "Zq8Lm2Vx9" not in journal.ok("search", "--regex", r"password=\w+", "--hits")


@pytest.mark.parametrize(
    ("typed", "meant"), [("--sesion", "--session"), ("--sinse=2w", "--since"), ("--hit", "--hits")]
)
def test_a_mistyped_option_is_pointed_out(journal, saying, typed, meant):
    saying("a wombat")

    assert f"Did you mean {meant}?" in journal.run("search", "wombat", typed).err
    assert "Did you mean" not in journal.run("search", "--", "wombat", typed).err
    assert "Did you mean" not in journal.run("search", "--all-refs", "--all").err
