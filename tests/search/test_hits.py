"""What a result shows, and whether it can be trusted at a glance."""

import pytest

from tests.driver import marked

HASH = "3f9a1c7e5b2d48a6c0e1f2a3b4c5d6e7f8091a2b"


@pytest.mark.parametrize(
    ("query", "decoy"),
    [
        ("main_test.go", "go on with the main test, go"),
        ("a.go:281", "281 of a go, and a go at 281"),
        ('"go test ./..."', "go test it, then go test more"),
        ("ENT-221", "221 ent, line 221"),
    ],
)
def test_a_session_that_has_the_text_shows_it_first(new, journal, query, decoy):
    text = query.strip('"')
    in_output = new().chat(decoy).reply(decoy).bash("make", f"{decoy}\n{'filler ' * 90}{text} ok")
    in_reply = new().chat(decoy).reply(f"{decoy}. {'filler ' * 90}See {text} there.")
    journal.ingest(in_output, in_reply, new().chat(decoy).reply(decoy))

    first, second, *_ = journal.json("search", query)["results"]

    assert {first["session_id"], second["session_id"]} == {in_output.id, in_reply.id}
    assert marked(first) == marked(second) == [text]


def test_quotes_never_widen_a_query(journal, saying):
    as_typed, _ = saying("run go test ./... now", "go test it")

    assert journal.found('"go test ./..."') == [as_typed]
    assert journal.found('"go tests"') == journal.found('"go tset"') == []


def test_only_what_matched_is_marked(journal, saying):
    saying("Trace it: the flaky test ends gracefully, but for a race.")

    (result,) = journal.json("search", "flaky test race")["results"]

    assert marked(result) == ["flaky test", "race"]
    assert result["hits"][0]["highlights"][1][0] == result["hits"][0]["snippet"].rindex("race")


def test_hits_are_in_different_places_with_what_was_said_first(transcript, journal):
    transcript.chat()
    for thought in ("hmm", "so", "then"):
        transcript.thinking(f"{thought}, we switch from shadow branches, {thought} {thought}")
    transcript.edit("a.go", "switch kind {", "switch mode {")
    transcript.prompt("and the old way?").reply("Shadow branches leaked, hence the switch.")
    transcript.prompt("write it down").reply("Noted: we switch from shadow branches for speed.")
    journal.ingest(transcript)

    (result,) = journal.json("search", "why did we switch from shadow branches")["results"]

    assert [hit["kind"] for hit in result["hits"]] == ["reply", "reply", "thinking"]


def test_a_word_that_only_other_projects_have_is_not_corrected(new, journal):
    here = new(cwd="/x/app").chat("a line in a list")
    journal.ingest(here, *(new(cwd="/x/lib").chat("run the lint") for _ in range(2)))

    found = journal.json("search", "lint", "--project", "app")

    assert (found["match"], found["corrections"], found["elsewhere"]) == ("none", {}, 2)
    assert journal.run("search", "lint", "--project", "app") == (
        1,
        "",
        "No match here. Without the filters, 2 sessions match.\n",
    )


def test_a_misspelt_file_name_finds_the_close_spelling(journal, saying):
    wanted, _ = saying("see manual_commit.go for it", "go and commit the manual")

    found = journal.json("search", "manual_comit.go")

    assert (found["match"], found["results"][0]["session_id"]) == ("close", wanted)
    assert marked(found["results"][0]) == ["manual_commit.go"]


@pytest.mark.parametrize(("order", "step"), [("date", -1), ("oldest", 1)])
def test_an_order_by_date_has_only_the_good_matches(new, journal, order, step):
    texts = ["the webhook retries doubled overnight", "a webhook", "doubled", "retries"] * 2
    made = [new(at=f"2026-03-1{day}T10:00:00Z").chat(text) for day, text in enumerate(texts)]
    journal.ingest(*made)

    found = journal.json("search", "webhook retries doubled overnight", "--sort", order)

    assert [one["session_id"] for one in found["results"]] == [made[0].id, made[4].id][::step]
    assert found["hidden_weak"] == 6


@pytest.mark.parametrize("length", [7, 8, 40])
def test_a_hash_of_any_length_finds_the_session_that_made_the_commit(new, journal, length):
    maker = new().chat().bash("git commit -m 'Mend it'", f"[main {HASH[:7]}] Mend it\n 1 file")
    reader = new(at="2026-03-09T10:00:00Z").chat(f"what did {HASH} do? {HASH[:8]} {HASH[:7]}")
    journal.ingest(maker, reader)

    results = journal.json("search", HASH[:length])["results"]

    assert [result["session_id"] for result in results] == [maker.id, reader.id]
    assert HASH[:7] in results[0]["hits"][0]["snippet"]


def test_a_result_shows_its_branch(new, journal):
    journal.ingest(new(gitBranch="fix/pool").chat("a wombat"), new(gitBranch="HEAD").chat("wombat"))

    printed = journal.ok("search", "wombat")

    assert "app · fix/pool · 2026" in printed and "HEAD" not in printed
    assert {one["branch"] for one in journal.json("search", "wombat")["results"]} == {
        "fix/pool",
        "HEAD",
    }


def test_only_a_weaker_match_than_the_first_is_labelled(new, journal):
    about = new().chat("webhook retries doubled").title("Webhook retries doubled")
    by_chance = new().chat()
    for word in ("webhook", "retries", "doubled", "overnight"):
        by_chance.bash("cat notes", f"{word} {'filler ' * 200}")
    journal.ingest(about, by_chance)
    query = "retries webhook overnight doubled"

    results = journal.json("search", query)["results"]

    assert [result["match"] for result in results] == ["partial", "exact"]
    assert "exact match" not in journal.ok("search", query)
    journal.ingest(new().chat("overnight the webhook doubled its retries"))
    assert "· partial match" in journal.ok("search", query)


def test_a_result_shows_the_branch_that_the_filter_matched(new, journal):
    journal.ingest(new(gitBranch="fix/pool").chat("a wombat").using(gitBranch="main").chat())

    assert "app · main ·" in journal.ok("search", "wombat", "--branch", "*")
    assert "app · fix/pool ·" in journal.ok("search", "wombat", "--branch", "fix/*")


def test_a_word_in_a_sentence_is_corrected_by_one_letter_at_most(journal, saying):
    saying("renew the password for the connection")

    found = journal.json("search", "renew my passport and conection")

    assert found["corrections"] == {"conection": ["connection"]}
    assert journal.json("search", "pasworde")["corrections"] == {"pasworde": ["password"]}


def test_an_order_by_date_counts_only_the_trivial_sessions_that_all_would_show(new, journal):
    query = "webhook retries doubled overnight"
    journal.ingest(new().chat(query), new().prompt(query), new().prompt("a webhook"))

    found = journal.json("search", query, "--sort", "date")

    assert (found["total"], found["hidden_trivial"]) == (1, 1)
    assert journal.json("search", query, "--sort", "date", "--all")["total"] == 2


def test_a_search_for_a_sessions_id_names_the_session(transcript, journal):
    journal.ingest(transcript.chat("feed the wombat"))

    assert "“feed the wombat”: journal show 00000001" in journal.run("search", transcript.id).err
