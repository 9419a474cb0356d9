import os
import random

import pytest

import journal as api
from tests.tracing.code import evidence, function

TAX, FEE = function("tax"), function("fee", 6)
KEY = "ghp_" + "aB3dE5fG7h" * 3 + "Jk9LmN"


def day(number):
    return f"2026-03-{number:02d}T10:00:00Z"


def noon(number):
    return f"2026-03-{number:02d}T12:00:00Z"


@pytest.fixture
def behind(journal):
    return lambda target: evidence(journal.json("blame", target))


def test_the_edit_with_its_request_and_reasoning(session, repo, journal):
    writer = session("charge tax at the checkout").thinking("Rounding twice loses a cent.")
    repo.write(writer.reply("I will round once:"), "tax.py", TAX)
    sha = repo.commit("Add tax")
    journal.ingest(writer.reply("Done."))

    (found,) = journal.json("blame", "tax.py:2-3")

    assert found["touches"][0] | {"timestamp": ""} == {
        "action": "write",
        "path": str(repo / "tax.py"),
        "lines_added": 4,
        "lines_removed": 0,
        "timestamp": "",
        "session_id": writer.id,
        "tool_use_id": writer.last_call,
        "prompt": "charge tax at the checkout",
        "requests": ["charge tax at the checkout"],
        "lines": [[2, 3]],
        "is_earlier": False,
        "reasoning": "Rounding twice loses a cent. […] I will round once:",
        "commit": sha,
    }
    printed = journal.ok("blame", "tax.py:2-3")
    for part in ("2  tax_total = add_up", "wrote lines 2-3", "charge tax at", "loses a cent"):
        assert part in printed
    assert api.open(journal.db).blame("tax.py:2:14")[0].touches[0].lines == [(2, 2)]


@pytest.mark.parametrize("commits", ["each", "last", "none"])
def test_earlier_edits_follow_the_last(session, repo, journal, behind, commits):
    sessions = [repo.write(session("wait for it", day(1)), "a.py", f"{TAX}timeout = 10\n{FEE}")]
    for number, (old, new) in enumerate([("= 10", "= 30"), ("timeout = 30", "timeout = 45")], 2):
        if commits == "each":
            repo.commit("Wait", at=noon(number - 1))
        sessions.append(repo.edit(session("wait longer", day(number)), "a.py", old, new))
    bystander = repo.edit(session("fees", day(5)), "a.py", "45\ndef compute_fee", "45\ndef fee")
    if commits != "none":
        repo.commit("Wait", at=noon(5))
    journal.ingest(*sessions, bystander)

    assert behind("a.py:5") == [
        (sessions[2].id, "wrote line 5"),
        (sessions[1].id, "wrote an earlier form of line 5"),
        (sessions[0].id, "wrote an earlier form of line 5"),
    ]


def test_short_lines_that_repeat_go_by_their_neighbours(session, repo, journal, behind):
    def check(name):
        return f"err = save_the_{name}(order)\nif err != nil {{\n\treturn err\n}}\n\n"

    first = repo.write(session("save the order"), "a.go", check("order") + "// end\n")
    second = repo.edit(session("and the bill", day(3)), "a.go", "// end", check("bill") + "// end")
    repo.put("a.go", (repo / "a.go").read_text() + check("tip")).commit("Save", at=noon(3))
    journal.ingest(first, second)

    assert behind("a.go:1-16") == [
        (first.id, "wrote lines 1-5, 11"),
        (second.id, "wrote lines 6-10"),
    ]


def test_boilerplate_that_is_used_again_was_not_moved(session, repo, journal, behind):
    first = repo.write(session("test the tax"), "a.py", f"# Tax\n{FEE}# End\n")
    repo.commit("Tax")
    second = repo.edit(session("test the tip", day(3)), "a.py", "# End", f"# Tip\n{FEE}{TAX}# End")
    repo.commit("Tip", at=noon(3))
    journal.ingest(first, second)

    assert behind("a.py:9-14") == [(second.id, "wrote lines 9-14")]


def test_the_request_with_what_came_before_and_after_it(session, repo, journal):
    writer = session("charge tax at the checkout").queued("no need to look at the docs")
    repo.write(writer, "a.py", TAX)
    writer.reply().prompt("how would a fee work?").reply().prompt("ok, let's do b then")
    repo.write(writer.reply("First the tips:").edit(repo / "tip.py").reply("Fees:"), "b.py", FEE)
    journal.ingest(writer)

    (tax,), (fee,) = (journal.json("blame", f"{name}.py:2") for name in "ab")

    assert tax["requests"] == ["charge tax at the checkout", "no need to look at the docs"]
    assert fee["requests"] == ["how would a fee work?", "ok, let's do b then"]
    assert fee["touches"][0]["reasoning"] == "Fees:"


@pytest.mark.parametrize(
    ("after", "said"),
    [
        ("total = add((price + tax) * n, 1E3)\n", "wrote an earlier form of line 1"),
        ("total = add(\n    price + tax * n,\n    1e3,\n)\n", "wrote line 1"),
    ],
)
def test_formatting_is_told_from_a_change(session, repo, journal, behind, after, said):
    writer = repo.write(session("add it up"), "a.py", "total = add(price + tax * n, 1E3)\n")
    repo.commit("Add")
    repo.put("a.py", after).commit("By hand", at=noon(3))
    journal.ingest(writer)

    assert behind("a.py:1") == [(writer.id, said)]


def test_a_dedent_is_a_change(session, repo, journal, behind):
    repo.put("a.py", "for item in items:\n    save(item)\n    return\n").commit("Loop", at=noon(1))
    fixer = repo.edit(session("it stops early"), "a.py", "(item)\n    return", "(item)\nreturn")
    repo.commit("Fix")
    journal.ingest(fixer)

    assert behind("a.py#L2-L3") == [(fixer.id, "wrote line 3")]


def test_a_long_range_fits_a_screen(session, repo, journal):
    sessions = [repo.write(session("start it"), "a.py", "# End\n")]
    for number in range(12):
        text = function(f"part{number}") + "# End"
        sessions.append(repo.edit(session("add a part", day(number + 3)), "a.py", "# End", text))
    journal.ingest(*sessions)

    printed = journal.ok("blame", "a.py:1-48")

    assert len(printed.splitlines()) <= 45 and "And 6 more edits" in printed
    assert len(journal.json("blame", "a.py:1-48")) == 12


def test_a_line_that_was_changed_by_hand(session, repo, journal, behind):
    writer = repo.write(session("charge tax"), "tax.py", TAX)
    repo.commit("Add tax")
    journal.ingest(writer)
    earlier = [(writer.id, "wrote an earlier form of line 2")]

    repo.put("tax.py", TAX.replace(", 1)", ", 100)"))
    assert behind("tax.py:2") == earlier
    assert "No session's edit is known for:\n  line 2: not committed" in journal.ok(
        "blame", "tax.py:2"
    )

    sha = repo.commit("Raise it", at=noon(9))
    repo.put("tax.py", "# A heading\n\n" + (repo / "tax.py").read_text())
    assert behind("tax.py:4-5") == [(writer.id, "wrote line 5", "wrote an earlier form of line 4")]
    assert f"line 4: commit {sha[:7]} Raise it" in journal.ok("blame", "tax.py:4")
    assert behind("tax.py:1") == behind("README.md:1") == []


def test_writing_a_file_again_does_not_make_its_lines_ones_own(session, repo, journal, behind):
    repo.put("a.py", FEE).commit("By hand", at=noon(1))
    writer = session("charge tax").tool("Read", {"file_path": str(repo / "a.py")})
    journal.ingest(repo.write(writer, "a.py", FEE + TAX))

    assert behind("a.py:1-10") == [(writer.id, "wrote lines 7-10")]


@pytest.mark.parametrize("how", ["committed", "staged", "moved", "never committed", "with more"])
def test_across_a_rename(session, repo, journal, behind, how):
    writer = repo.write(session("charge tax"), "old.py", TAX + FEE)
    if how != "never committed":
        repo.commit("Add tax")
    (repo / "old.py").rename(repo / "new.py")
    if how == "never committed":
        os.utime(repo / "new.py", (writer.now.timestamp(),) * 2)
    if how == "with more":
        repo.put("new.py", TAX + FEE + function("tip"))
    if how in ("committed", "with more"):
        repo.commit("Rename", at=noon(20))
    elif how == "staged":
        repo.git("add", "--all")
    journal.ingest(writer)

    assert behind("new.py:2") == [(writer.id, "wrote line 2")]


def test_past_a_formatters_commit_and_a_move(session, repo, journal, behind):
    written = "total = add_up(order.items, 'gross', rounding=HALF_EVEN)\n"
    writer = repo.write(session("charge tax"), "a.py", FEE + written + TAX)
    repo.commit("Add tax")
    wrapped = 'total = add_up(\n    order.items,\n    "gross",\n    rounding=HALF_EVEN,\n)\n'
    repo.put("a.py", FEE + wrapped + TAX).commit("Format", at=noon(10))
    repo.put("a.py", FEE + wrapped).put("README.md", TAX).commit("Move", at=noon(11))
    journal.ingest(writer)

    assert behind("a.py:7-11") == [(writer.id, "wrote lines 7-11")]
    assert behind("README.md:3") == [(writer.id, "wrote line 3")]


def test_a_change_of_punctuation_by_a_session_is_its_own(session, repo, journal, behind):
    first = repo.write(session("add them"), "a.py", "total = (price + shipping) * rate\n")
    repo.commit("Add")
    second = repo.edit(
        session("no tax on shipping", day(3)), "a.py", "(price + shipping)", "price + shipping"
    )
    repo.commit("Fix", at=noon(3))
    journal.ingest(first, second)

    assert [id_ for id_, *_ in behind("a.py:1")] == [second.id, first.id]


def test_a_few_words_that_a_session_once_wrote(session, repo, journal, behind):
    repo.put("README.md", "Run go run ./cmd/shopctl\n").commit("Docs", at=noon(1))
    editor = repo.edit(session("shorter"), "README.md", "go run ./cmd/shopctl", "shopctl")
    repo.commit("Shorter")
    repo.put("README.md", "![The shopctl logo](logo.png)\nRun shopctl\n").commit("Logo", at=noon(3))
    journal.ingest(editor)

    assert behind("README.md:1-2") == [(editor.id, "wrote line 2")]


def test_the_session_that_committed_lines_which_a_generator_wrote(session, repo, journal, behind):
    maker = session("regenerate the client").bash("make client")
    repo.put("client.py", TAX).commit_in(maker, "Regenerate")

    assert "regenerate the client" in journal.ingest(maker).ok("blame", "client.py:2")
    assert behind("client.py:2") == [(maker.id, "committed line 2")]


def test_uncommitted_lines_are_this_worktrees(session, repo, journal, behind, home):
    tree = repo.worktree(home / "attempt", "attempt")
    ours = repo.write(session("charge tax"), "tax.py", TAX)
    theirs = tree.write(session("charge tax", day(3), tree.path), "tax.py", TAX)
    journal.ingest(ours, theirs)

    assert behind("tax.py:2") == [(ours.id, "wrote line 2")]
    assert behind(f"{tree / 'tax.py'}:2") == [(theirs.id, "wrote line 2")]


@pytest.mark.parametrize("seed", range(4))
def test_each_line_of_a_random_history(session, repo, journal, seed):
    choose, owners, sessions = random.Random(seed), {}, []
    lines = [f"start_of_the_file_{n} = {n}\n" for n in range(3)]
    repo.put("a.py", "".join(lines)).commit("Start", at=noon(1))
    for number in range(2, 14):
        at = choose.randrange(len(lines))
        new = [
            f"value_{choose.getrandbits(60):x} = compute({n})\n"
            for n in range(choose.randint(1, 3))
        ]
        new += [lines[at]] * choose.randint(0, 1)
        author = session("change it", day(number)) if choose.random() < 0.7 else None
        if author:
            sessions.append(repo.edit(author, "a.py", lines[at], "".join(new)))
        owners |= {line: author and author.id for line in new if line != lines[at]}
        lines[at : at + 1] = new
        repo.put("a.py", "".join(lines))
        if choose.random() < 0.5:
            repo.commit("More", at=noon(number))

    found = journal.ingest(*sessions).json("blame", f"a.py:1-{len(lines)}")

    written = {
        lines[number - 1]: one["session_id"]
        for one in found
        for touch in one["touches"]
        for first, last in touch["lines"] * (not touch["is_earlier"])
        for number in range(first, last + 1)
    }
    assert written == {line: owners[line] for line in lines if owners.get(line)} != {}


@pytest.mark.parametrize("is_on_disk", [True, False])
def test_a_name_that_ends_like_a_line(session, repo, journal, is_on_disk):
    named = repo.write(session("take notes"), "notes:2", TAX)
    journal.ingest(named, repo.write(session("other notes"), "notes", FEE))
    if not is_on_disk:
        (repo / "notes:2").unlink()

    assert evidence(journal.json("blame", "notes:2")) == [(named.id,)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_in_another_encoding(session, repo, journal, behind, encoding):
    writer = repo.write(session("charge tax"), "tax.py", TAX + "# é\n")
    repo.put("tax.py", (TAX + "# é").replace("\n", "\r\n").encode(encoding)).commit("Add tax")
    journal.ingest(writer)

    assert behind("tax.py:1-4") == [(writer.id, "wrote lines 1-4")]


def test_secrets_are_masked(session, repo, journal):
    writer = session(f"log in with {KEY}").reply(f"Using {KEY}:")
    repo.write(writer, "a.py", f"token = '{KEY}'\n")
    repo.commit(f"Use {KEY}")
    journal.ingest(writer)

    for asked in (["a.py:1"], ["--commit", "HEAD"], ["a.py:1", "--json"]):
        printed = journal.ok("blame", *asked)
        assert "ghp_[redacted]" in printed and KEY not in printed


@pytest.mark.parametrize(
    ("target", "notice", "said"),
    [
        ("tax.py:5", "tax.py has only 4 lines.", ()),
        ("tax.py:4-9", "tax.py has only 4 lines.", ("wrote line 4",)),
        ("gone.py:1", "There is no file gone.py here", ()),
    ],
)
def test_lines_that_are_not_there(session, repo, journal, target, notice, said):
    writer = repo.write(session("charge tax"), "tax.py", TAX).edit(repo / "gone.py")

    outcome = journal.ingest(writer).run("blame", target, "--json")

    assert notice in outcome.err and evidence(outcome.json()) == [(writer.id, *said)]


@pytest.mark.parametrize("arguments", [["README.md:0"], ["README.md:5-2"], []])
def test_asking_for_nothing_is_an_error(journal, repo, arguments):
    assert "FILE:" in journal.ingest().refuses("blame", *arguments)
