import shlex
from random import Random

import pytest

from tests import generator
from tests.driver import marked


@pytest.mark.parametrize(
    ("code", "prose"),
    [
        ("foo-bar", "foo bar foo bar"),
        ("a.py", "a py a py"),
        ("don't", "don t don t"),
        ("C++", "plan C, plan C"),
        ("a.py:12", "a.py 12 a.py 12"),
        ("$HOME", "home home"),
        ("=>", "= >"),
        ("--force-with-lease", "force with lease"),
    ],
)
def test_code_as_typed_comes_first(journal, saying, code, prose):
    _, wanted, _ = saying(prose, f"we used {code} there", prose)

    found = journal.json("search", code)

    assert (found["match"], found["results"][0]["session_id"]) == ("exact", wanted)
    assert marked(found["results"][0]) == [code]


@pytest.mark.parametrize(
    "query", ['"', "(", "*", "AND", "OR", "a:b", "NEAR(", "%", "'; --", "-", '""', "\\", "^", "_"]
)
def test_no_query_is_a_syntax_error(journal, saying, query):
    (wanted,) = saying(f"it said {query} there")

    assert journal.found(query) in ([wanted], [])
    assert journal.run("search", query).status in (0, 1)


@pytest.mark.parametrize("seed", range(4))
def test_no_query_raises(new, journal, seed):
    random = Random(seed)
    journal.ingest(*generator.history(new, random))
    pieces = [*generator.WORDS, *" \"“'*-()[]{}:^+%_\\\0\n\x01", *["OR", "NEAR", " "] * 3]
    pieces += ["\udc80", "\u0301", "İ", "ß", "ﬃ", "㍿", "\u200b", "ｶ", "x" * 300]

    for _ in range(100):
        query = "".join(random.choices(pieces, k=random.randint(1, 9)))
        shape = random.choice([[], ["--json"], ["--in", "tool_output"], ["--errors"]])
        outcome = journal.run("search", *shape, "--", query)
        assert outcome.status in (0, 1) or not query.strip(), (query, outcome)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("leaking", "the pool leaks"),
        ("pool leak", "Leaks in the POOL"),
        ("cafe", "at the Café"),
        ("RÉSUMÉ", "a resume"),
        ("привет", "Привет, мир"),
        ("UserById", "call getUserById(7)"),
        ("userbyid", "call getUserById(7)"),
        ("by_id", "call get_user_by_id(7)"),
        ("ById(7", "call getUserById(7)"),
        ("migr*", "the migration"),
        ("UserBy*", "call getUserById(7)"),
        ("ฐานข้อมูล", "แก้ปัญหาการเชื่อมต่อฐานข้อมูลช้า"),
        ("超时", "修复redis连接超时的问题"),
        ("redis", "修复redis连接超时的问题"),
        ("题", "修复redis连接超时的问题"),
        ("redis连接超时", "修复redis连接超时的问题"),
        ("データベース", "このデータベースは遅い"),
        ("연결", "데이터베이스연결이 끊어짐"),
    ],
)
def test_is_found(journal, saying, query, text):
    wanted, _ = saying(text, "超级 时间 user id")

    found = journal.json("search", query)

    assert (found["match"], found["results"][0]["session_id"]) == ("exact", wanted)
    assert marked(found["results"][0])


def test_cjk_characters_must_be_adjacent(journal, saying):
    wanted, _ = saying("连接超时", "超级时间")

    assert journal.found("超时") == [wanted]


def test_a_word_is_not_found_by_chance_inside_another(journal, saying):
    *wanted, _ = saying("the port", "readPort()", "getPORTName", "PORTName", "import PORTER")

    assert set(journal.found("port")) == set(wanted)


def test_a_misspelling_finds_the_word_and_says_so(journal, saying):
    (wanted,) = saying("the connection dropped")

    found = journal.json("search", "conection")

    assert (found["match"], found["results"][0]["session_id"]) == ("close", wanted)
    assert (
        "No match for 'conection'. Showing 'connection'." in journal.run("search", "conection").err
    )


def test_all_of_a_tool_call_is_searched(transcript, journal):
    transcript.chat().bash("set -e\nafternewline", "\x1b[31mcoloured " + "pad " * 7500 + "faraway")
    journal.ingest(transcript.thinking("pondering"))

    for word, kind in [
        ("afternewline", "tool_input"),
        ("coloured", "tool_output"),
        ("faraway", "tool_output"),
        ("pondering", "thinking"),
    ]:
        (result,) = journal.json("search", word)["results"]
        assert (result["hits"][0]["kind"], marked(result)) == (kind, [word])


def test_a_subagents_hit_is_under_its_parent(transcript, journal):
    agent = transcript.chat().delegate("look").reply("found a wombat")

    (result,) = journal.ingest(transcript, agent).json("search", "wombat")["results"]

    assert (result["session_id"], result["hits"][0]["session_id"]) == (transcript.id, agent.id)


def test_a_short_query_needs_all_its_words_in_any_messages(new, journal, saying):
    saying("only redis")
    apart = new().chat("redis is slow").reply("a timeout")

    assert journal.ingest(apart).found("timeout", "redis") == [apart.id]
    assert journal.json("search", "redis", "wombat")["match"] == "partial"
    assert "Partial match" in journal.run("search", "redis", "wombat").err


def test_a_sentence_ranks_by_coverage(journal, saying):
    few, most, _ = saying("webhook " * 9, "the webhook retries were doubled", "unrelated")

    assert journal.found("that time the stripe webhook retries got doubled") == [most, few]


def test_operators(journal, saying):
    phrase, apart, valkey = saying("rate limit in redis", "limit the rate", "valkey in docker")

    assert journal.found('"rate limit"') == [phrase]
    assert set(journal.found("rate limit")) == {phrase, apart}
    assert set(journal.found("redis", "OR", "valkey")) == {phrase, valkey}
    assert journal.found("rate", "-redis") == [apart]


def test_a_dash_word_is_text_where_it_occurs_as_typed(journal, saying):
    wanted, _ = saying("ran rm -rf build", "rm the file")

    assert journal.found("rm", "-rf") == [wanted]
    assert journal.found("rm", "-rf", "--since", "2020-01-01") == [wanted]


def test_a_hyphenated_word_is_not_the_query_as_typed(journal, saying):
    _, alone = saying("the docker-postgres image", "docker on its own")

    assert journal.found("docker", "-postgres") == [alone]


def test_an_uncommon_tools_name_and_keys_are_searched(transcript, journal):
    given = {"issue": {"priority_level": 1, "dryRunFlag": True}, "body": "long " * 99 + "end"}
    journal.ingest(transcript.chat().tool("mcp__linear__create_issue", given).bash("ls"))

    for query in (
        "mcp__linear__create_issue",
        "create_issue",
        "priority_level",
        "dryRunFlag",
        "end",
    ):
        assert journal.json("search", query)["match"] == "exact"
    assert journal.found("--tool", "linear") == journal.found("--tool", "create_issue") != []
    assert journal.found("command") == journal.found("--tool", "line") == []


def test_a_fork_stands_in_where_a_filter_leaves_out_its_origin(new, journal):
    origin, unrelated = new().chat("a wombat").edit("/x/app/a.py"), new().chat("another wombat")
    journal.ingest(origin, origin.fork("fork").prompt("more"), unrelated)
    for id in ("fork", unrelated.id):
        journal.ok("tag", id, "keep")

    assert set(journal.found("wombat", "--tag", "keep")) == {"fork", unrelated.id}
    assert set(journal.found("wombat", "--project", "app")) == {origin.id, unrelated.id}
    assert journal.json("blame", "a.py", "--tag", "keep")[0]["session_id"] == "fork"


@pytest.mark.parametrize("said", ["config.yaml", "please delete config.yaml", "配置 config.yaml"])
def test_the_printed_command_passes_over_an_earlier_occurrence(transcript, journal, said):
    transcript.chat().bash("ls", "config.yaml")
    for _ in range(20):
        transcript.bash("true")
    journal.ingest(transcript.prompt(said))

    command = shlex.split(journal.ok("search", "config.yaml").split("\n  journal ")[1])

    assert f"▌ {said}" in journal.ok(*command)


def test_two_dashes_end_the_options(journal, saying):
    (wanted,) = saying("pass --errors to it")

    assert journal.found("--", "--errors") == [wanted]


def test_what_people_said_outweighs_tool_output(new, journal):
    said = new().chat().prompt("the wombat is back")
    printed = new(at="2026-04-01T00:00:00Z").chat().bash("ls", "wombat").bash("ls -a", "wombat")
    journal.ingest(said, printed)

    assert journal.found("wombat") == [said.id, printed.id]
    assert journal.found("wombat", "--sort", "date") == [printed.id, said.id]
    assert journal.found("wombat", "--limit", 1) == [said.id]


def test_narrowing(new, journal):
    said, ran = new().chat("a wombat"), new().chat().bash("grep wombat")
    failed = new().chat().tool("Read", {}, "no wombat", is_error=True)
    journal.ingest(said, ran, failed)

    assert journal.found("wombat", "--in", "prompt") == [said.id]
    assert journal.found("wombat", "--in", "tool_output") == [failed.id]
    assert journal.found("wombat", "--tool", "bash") == [ran.id]
    assert journal.found("wombat", "--errors") == journal.found("--errors") == [failed.id]
    assert "prompt" in journal.refuses("search", "wombat", "--in", "dreams")


def test_hits_in_trivial_sessions_are_announced_or_shown(new, journal, saying):
    trivial = new().prompt("wombat and quokka")
    (kept,) = saying("wombat")
    journal.ingest(trivial)

    assert journal.json("search", "wombat")["hidden_trivial"] == 1
    assert "1 more in trivial sessions" in journal.run("search", "wombat").err
    assert journal.found("wombat") == [kept]
    assert len(journal.found("wombat", "--all")) == 2
    assert journal.found("quokka") == [trivial.id]


def test_the_json_has_the_documented_keys(journal, saying):
    saying("wombat")

    found = journal.json("search", "wombat")

    assert found.keys() >= {"match", "total", "hidden_trivial", "results"}
    assert found["results"][0].keys() >= {"session_id", "title", "project", "started_at", "hits"}
    assert found["results"][0]["hits"][0].keys() >= {"kind", "snippet", "timestamp"}


def test_no_match_exits_1(journal, saying):
    saying("wombat")

    assert journal.run("search", "zzzzqq") == (1, "", "No match.\n")
    assert journal.json("search", "zzzzqq")["match"] == "none"


def test_a_snippet_masks_a_secret_even_one_that_it_cuts(journal, saying):
    saying("wombat " + "pad " * 44 + "sk-ant-api03-" + "Zq8Lm2Vx9R" * 9)

    assert "Zq8" not in journal.ok("search", "wombat", "--json")


def test_the_printed_command_opens_at_the_hit(transcript, journal):
    for number in range(40):
        transcript.prompt(f"question {number}").bash("ls", f"line\n{'line ' * 9}\n" * 30)
    journal.ingest(transcript.bash("cat log", "line\n" * 50 + "it's a wombat's burrow"))

    command = shlex.split(journal.ok("search", "wombat").split("\n  journal ")[1])
    shown = journal.ok(*command)

    assert "wombat's burrow" in shown and "question 3\n" not in shown


@pytest.mark.parametrize("more", [[], ["--json"], ["--limit=1"], ["--all", "-x"], ["--", "--all"]])
def test_a_plain_search_answers_as_one_with_other_options_does(journal, saying, more):
    saying("wombat --all", "a wombat")

    assert journal.run("search", "wombat", *more) == journal.run(
        "search", "--sort", "relevance", "wombat", *more
    )
