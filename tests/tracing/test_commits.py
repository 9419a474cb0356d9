import shlex

import pytest

import journal as api
from tests.driver import posix_only
from tests.repositories import Repo
from tests.tracing.code import evidence, function

TAX, FEE = function("tax"), function("fee", 6)
LATER = "2026-03-20T09:00:00Z"


@pytest.fixture
def behind(journal):
    return lambda revision="HEAD", *more: evidence(
        journal.json("blame", "--commit", revision, *more)
    )


def test_a_commit_that_a_session_made(session, repo, journal, behind):
    maker = repo.write(session("charge tax at the checkout"), "tax.py", TAX)
    call = maker.last_call
    sha = repo.commit_in(maker.prompt("commit it"), "Add tax")
    journal.ingest(maker)

    (found,) = journal.json("blame", "--commit", sha)

    assert behind(sha) == [(maker.id, "made it", "wrote 4 of its 4 lines")]
    assert (found["prompt"], found["touches"][0]["tool_use_id"]) == (
        "charge tax at the checkout",
        call,
    )
    assert set(journal.json("blame", "tax.py")[0]) == set(found)
    printed = journal.ok("blame", "--commit", sha[:8])
    assert "made it · wrote 4 of its 4 lines" in printed and found["command"] in printed
    assert "tax.py" in journal.ok(*shlex.split(found["command"])[1:])


def test_a_commit_by_hand_with_lines_of_ones_own(session, repo, journal, behind):
    writer = repo.write(session("charge tax"), "tax.py", TAX)
    repo.put("tax.py", TAX + FEE).commit("wip")
    journal.ingest(writer, session("read it").tool("Read", {"file_path": str(repo / "tax.py")}))

    assert behind() == [(writer.id, "wrote 4 of its 10 lines")]


def test_a_rebase_and_an_amend(session, repo, journal, behind):
    repo.git("switch", "-c", "tax")
    maker = repo.write(session("charge tax"), "tax.py", TAX)
    repo.commit_in(maker, "Add tax")
    repo.git("switch", "main")
    repo.put("other.txt", "Somebody else's work\n").commit("Other", at="2026-03-10T09:00:00Z")
    repo.git("rebase", "main", "tax", at=LATER)
    journal.ingest(maker)
    assert behind() == [(maker.id, "same subject", "wrote 4 of its 4 lines")]

    amender = repo.write(session("add a fee", at="2026-03-19T09:00:00Z"), "fee.py", FEE)
    repo.commit("Reworded", "--amend", at=LATER)
    journal.ingest(amender)
    assert behind() == [
        (amender.id, "wrote 6 of its 10 lines"),
        (maker.id, "wrote 4 of its 10 lines"),
    ]


def test_a_squash_of_several_sessions(session, repo, journal, behind):
    repo.git("config", "remote.origin.url", "git@github.com:acme/shop.git")
    repo.git("switch", "-c", "prices")
    first = repo.write(session("charge tax"), "tax.py", TAX)
    repo.commit_in(first, "Add tax")
    second = repo.write(session("add a fee", at="2026-03-04T10:00:00Z"), "fee.py", FEE)
    opener = session("open a pull request", at="2026-03-05T10:00:00Z")
    opener.bash("gh pr create --title Prices", "https://github.com/acme/shop/pull/12")
    repo.commit("fee", at="2026-03-04T11:00:00Z")
    repo.git("switch", "main")
    repo.git("merge", "--squash", "prices")
    repo.commit("Prices (#12)\n\n* Add tax\n\n* fee", at=LATER)
    journal.ingest(first, second, opener)

    assert behind() == [
        (second.id, "wrote 6 of its 10 lines"),
        (first.id, "made a commit that it squashes", "wrote 4 of its 10 lines"),
        (opener.id, "opened its pull request, #12"),
    ]
    assert behind("HEAD", "--since", "2026-03-04", "--limit", "1") == behind()[:1]
    assert "filters leave out 2" in journal.run("blame", "--commit=HEAD", "--until=2026-03-02").err


def test_a_merge_is_what_it_brings_in(session, repo, journal, behind):
    repo.git("switch", "-c", "tax")
    writer = repo.write(session("charge tax"), "tax.py", TAX)
    repo.commit_in(writer, "Add tax")
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "tax", "--message", "Merge\n\nAdd tax", at=LATER)
    journal.ingest(writer)

    assert behind() == [(writer.id, "made a commit that it merges", "wrote 4 of its 4 lines")]


def test_a_formatter_before_the_commit(session, repo, journal, behind):
    written = "const rate = lookUpRate(customer.country, 'standard', order.placedAt)\n"
    written += "const labels = [\n\t'net',\n\t'gross'\n]\nitems.map(item => item.price * rate)\n"
    formatted = 'const rate = lookUpRate(\r\n  customer.country,\r\n  "standard",\r\n'
    formatted += '  order.placedAt,\r\n);\r\nconst labels = ["net", "gross"];\r\n'
    formatted += "items.map((item) => item.price * rate);\r\n"
    writer = repo.write(session("charge tax"), "tax.js", written)
    repo.put("tax.js", formatted).commit("Add tax")
    journal.ingest(writer)

    assert behind() == [(writer.id, "wrote 7 of its 7 lines")]


@pytest.mark.parametrize("is_seen", [True, False])
def test_a_worktree_that_is_gone(session, repo, journal, behind, home, is_seen):
    tree = repo.worktree(home / "far/away", "tax")
    writer = tree.write(session("charge tax", cwd=tree.path if is_seen else None), "a/tax.py", TAX)
    tree.commit("Add tax")
    journal.ingest(writer if is_seen else writer.bash(f"git worktree add -b tax {tree.path}"))
    repo.git("worktree", "remove", tree.path)

    assert behind("tax") == [(writer.id, "wrote 4 of its 4 lines")]


def test_a_subagents_edit_is_its_sessions(session, repo, journal):
    parent = session("charge tax at the checkout")
    agent = repo.write(parent.delegate("write tax.py"), "tax.py", TAX)
    repo.commit("Add tax")

    (found,) = journal.ingest(parent, agent, parent.fork("f0").chat()).json(
        "blame", "--commit=HEAD"
    )

    assert (found["session_id"], found["prompt"]) == (parent.id, "charge tax at the checkout")
    assert "tax.py" in journal.ok(*shlex.split(found["command"])[1:])


@pytest.mark.parametrize(
    ("old", "text", "said"),
    [
        ("= 30", "= 60", "wrote 1 of its 1 line"),
        ("timeout", "patience", "wrote 2 of its 2 lines"),
        ("wait(timeout)", "    wait(timeout)", "wrote 1 of its 1 line"),
        ("wait(timeout)", "wait(timeout())", "wrote 1 of its 1 line"),
        ("log.debug('waiting for it')\n", "", "removed 1 of the 1 line it removes"),
    ],
)
def test_a_small_edit(session, repo, journal, behind, old, text, said):
    repo.put("a.py", "timeout = 30\nlog.debug('waiting for it')\nwait(timeout)\n")
    repo.commit("Wait", at="2026-02-01T09:00:00Z")
    editor = repo.edit(session("be patient"), "a.py", old, text)
    repo.commit("Tweak")
    journal.ingest(editor)

    assert behind() == [(editor.id, said)]


def test_a_file_that_was_renamed_before_its_commit(session, repo, journal, behind):
    writer = repo.write(session("charge tax"), "draft.py", TAX)
    (repo / "draft.py").rename(repo / "tax.py")
    repo.commit("Add tax")
    journal.ingest(writer)

    assert behind() == [(writer.id, "wrote 4 of its 4 lines")]


@pytest.mark.parametrize(
    ("command", "name", "after", "said"),
    [
        (f"cat > src/a.py <<'EOF'\n{TAX}EOF", "src/a.py", TAX, "wrote 4 of its 4 lines"),
        (
            f"python3 - <<'EOF'\nopen('a.py', 'a').write('''{TAX}''')\nEOF",
            "src/a.py",
            FEE + TAX,
            "wrote 4 of its 4 lines",
        ),
        (
            "git ls-files | xargs sed -i 's/add_up_fee/sum_of_fees/g'",
            "src/a.py",
            FEE.replace("add_up_fee", "sum_of_fees"),
            "wrote 5 of its 5 lines",
        ),
        ("rm src/a.py", "src/a.py", None, "removed 6 of the 6 lines it removes"),
        ("npm i left-pad@1", "package.json", '{\n"left-pad": "^1"\n}\n', "wrote 1 of its 3 lines"),
        ("git rm -r src", "src/a.py", None, "removed 6 of the 6 lines it removes"),
        (f"python3 - <<EOF\nprint(open('a.py').read() == ({TAX}))\nEOF", "src/a.py", TAX, None),
        ("perl -pi -e 's{%s: " + r"\w\." * 100 + "}{x}' a.py", "src/a.py", TAX, None),
        ("cd /x/scratch && rm a.py", "src/a.py", None, None),
        (f"cd /x/scratch && cat > a.py <<EOF\n{TAX}EOF", "src/a.py", TAX, None),
        ("sed -i s/up_fee/up_fees/ b.py", "src/a.py", FEE.replace("up_fee", "up_fees"), None),
        ("npm i react", "package.json", '{\n"react-dom": "^19.1"\n}\n', None),
        ("npm i react@18.2", "package.json", '{\n"react": "^19.1"\n}\n', None),
        ("cd /x/repro && npm i react", "package.json", '{\n"react": "^19.1"\n}\n', None),
        (f"grep -F '{TAX}' src/a.py", "src/a.py", TAX, None),
        (f"cat > src/other.py <<'EOF'\n{TAX}EOF", "src/a.py", TAX, None),
    ],
)
def test_what_a_shell_command_wrote(session, repo, journal, behind, command, name, after, said):
    repo.put("src/a.py", FEE).commit("Add fee", at="2026-02-01T09:00:00Z")
    runner = session("change it").bash(command)
    repo.put(name, after) if after else (repo / name).unlink()
    repo.commit("Change")
    journal.ingest(runner)

    assert behind() == ([(runner.id, said)] if said else [])


def test_a_substitution_counts_for_one_commit(session, repo, journal, behind):
    repo.put("a.py", FEE).put("b.txt", FEE).commit("Add fee", at="2026-02-01T09:00:00Z")
    runner = session("rename it").bash("sed -i 's/add_up_fee/sum_of_fees/g' *.py")
    for name, at in (("a.py", "2026-03-02T11:00:00Z"), ("b.txt", "2026-03-02T12:00:00Z")):
        repo.put(name, FEE.replace("add_up_fee", "sum_of_fees")).commit("Rename", at=at)
    journal.ingest(runner)

    assert (len(behind("HEAD~")), behind()) == (1, [])


def test_a_transcript_that_breaks_off_inside_the_commit(session, repo, journal, behind):
    maker = session("ship it").call("Bash", {"command": "git commit -am 'Fix typo'"})
    repo.put("README.md", "# The shop\n").commit("Fix typo", at="2026-03-02T10:00:40Z")
    journal.ingest(maker)

    assert behind() == [(maker.id, "same subject")]


def test_a_subject_that_a_reply_suggested(session, repo, journal, behind):
    adviser = session("word my commit").reply("Try: Name the shop in its README")
    repo.put("README.md", "# The shop\n").commit("Name the shop in its README")
    journal.ingest(adviser)

    assert behind() == [(adviser.id, "suggested its subject")]


# No answer beats a wrong one.


@pytest.mark.parametrize("subject", ["Fix typo", "Update all dependencies to their latest"])
def test_a_subject_that_is_used_again(session, repo, journal, behind, subject):
    maker = session("tidy up")
    repo.put("README.md", "One\n").commit_in(maker, subject)
    repo.put("README.md", "Two\n").commit(subject, at="2026-03-09T10:00:00Z")
    journal.ingest(maker)

    assert (behind("HEAD~"), behind()) == ([(maker.id, "made it")], [])


def test_later_work_by_hand_on_a_sessions_lines(session, repo, journal, behind):
    writer = repo.write(session("charge tax"), "tax.py", TAX + FEE)
    repo.commit("Add tax")
    journal.ingest(writer)
    copied = "".join(TAX.splitlines(keepends=True)[1:3])

    for text in (FEE + TAX, FEE + TAX + copied, FEE + TAX + function("tip"), FEE):
        repo.put("tax.py", text).commit("By hand", at="2026-03-02T13:00:00Z")
        assert behind() == []
    outcome = journal.run("blame", "--commit", "HEAD")
    assert outcome.status == 1 and "No session is known" in outcome.err


def test_an_attempt_that_was_thrown_away(session, repo, journal, behind):
    repo.put("a.py", "rate = look_up_the_rate(country)\n").commit("Rate", at="2026-02-01T09:00:00Z")
    attempt = session("try a cache").edit(repo / "a.py", "look_up_the_rate", "cached_rate")
    first = session("charge tax").tool("Write", {"file_path": str(repo / "tax.py"), "content": TAX})
    second = repo.write(session("charge tax", at="2026-03-02T11:00:00Z"), "tax.py", TAX)
    repo.put("a.py", "rate = 0.2\n").commit("Both")
    journal.ingest(attempt, first, second)

    assert behind() == [(second.id, "wrote 4 of its 5 lines")]


def test_writing_a_file_again_takes_no_lines_from_their_writer(session, repo, journal, behind):
    first = repo.write(session("add a fee"), "a.py", FEE)
    second = session("charge tax", at="2026-03-02T11:00:00Z")
    repo.write(second.tool("Read", {"file_path": str(repo / "a.py")}), "a.py", FEE + TAX)
    repo.commit("Both")
    journal.ingest(first, second)

    assert behind() == [
        (first.id, "wrote 6 of its 10 lines"),
        (second.id, "wrote 4 of its 10 lines"),
    ]


def test_edits_after_the_commit_or_that_failed(session, repo, journal, behind):
    failed = session("charge tax").edit(repo / "tax.py", "", TAX, is_error=True)
    repo.put("tax.py", TAX).commit("By hand")
    journal.ingest(failed, repo.write(session("again", at="2026-03-02T13:00:00Z"), "tax.py", TAX))

    assert behind() == []


def test_the_same_lines_in_another_project(session, repo, journal, behind, home):
    namesake = Repo(home / "oss/shop")
    others = [
        namesake.write(session("charge tax", cwd=namesake.path), "tax.py", TAX),
        session("charge tax", cwd="/x/blog").edit("/x/blog/tax.py", "", TAX),
        session("fix the blog too").edit("/x/blog/tax.py", "", TAX),
        session("and the wiki").edit(Repo(home / "wiki") / "tax.py", "", TAX),
        session("try it out").edit("/x/scratch/tax.py", "", TAX),
        session("in another folder").edit(repo / "old/tax.py", "", TAX),
    ]
    repo.put("tax.py", TAX).commit("By hand")
    journal.ingest(*others)

    assert behind() == []


@pytest.mark.parametrize("link", ["name", "commit", "alias"])
def test_a_checkout_that_was_never_seen(session, repo, journal, behind, configure, link):
    there = "C:\\src\\shop" if link == "name" else "/laptop/store"
    writer = session("charge tax", cwd=there).edit(f"{there}/lib/tax.py", "", TAX)
    if link == "commit":
        writer.bash("git commit -m Start", f"[main {repo.head[:7]}] Start")
    elif link == "alias":
        configure(f"[aliases]\n'{there}' = '{repo.path}'")
    repo.put("lib/tax.py", TAX).commit("By hand")
    journal.ingest(writer)

    assert behind() == [(writer.id, "wrote 4 of its 4 lines")]


@pytest.mark.parametrize("by_hand", [True, False])
def test_of_two_attempts_the_one_that_was_kept(session, repo, journal, behind, home, by_hand):
    tree = repo.worktree(home / "attempt", "attempt")
    kept = repo.write(session("charge tax"), "tax.py", FEE + TAX)
    dropped = session("charge tax", at="2026-03-02T10:01:00Z", cwd=tree.path)
    tree.write(dropped, "tax.py", FEE + (TAX.replace("3)", "33)") if by_hand else TAX))
    repo.commit("Tax") if by_hand else repo.commit_in(kept.at("2026-03-02T11:00:00Z"), "Tax")
    journal.ingest(kept, dropped)

    assert [(one[0], one[-1]) for one in behind()] == [(kept.id, "wrote 10 of its 10 lines")]
    assert evidence(journal.json("blame", "tax.py:1-10")) == [(kept.id, "wrote lines 1-10")]


@pytest.mark.parametrize(("more", "at"), [(function("tip", 20), "03"), ("", "30")])
def test_one_import_in_common_with_abandoned_work(session, repo, journal, behind, more, at):
    repo.put("a.py", "import os\n").commit("Start", at="2026-02-01T09:00:00Z")
    attempt = session("log it").edit(repo / "a.py", "import os", "import os\nimport datetime")
    journal.ingest(attempt.edit(repo / "a.py", "", more))

    repo.put("a.py", "import os\nimport datetime\n").commit("By hand", at=f"2026-03-{at}T09:00:00Z")

    assert behind() == journal.json("blame", "a.py:2") == []
    assert journal.json("show", attempt.id, "--outline")["other_commits"] == []


def test_a_line_in_two_worktrees_goes_with_the_rest_of_the_commit(session, repo, journal, home):
    repo.put("deps.txt", "first\nlast\n").commit("Start", at="2026-02-01T09:00:00Z")
    tree = repo.worktree(home / "attempt", "attempt")
    kept = repo.edit(session("charge tax"), "deps.txt", "first", "first\nthe-tax-tables==2.0")
    other = session("add tips", at="2026-03-02T11:00:00Z", cwd=tree.path)
    tree.edit(other, "deps.txt", "last", "last\nthe-tax-tables==2.0")
    repo.write(kept, "tax.py", TAX)
    repo.commit("Add tax")
    journal.ingest(kept, other)

    for asked in (["--commit", "HEAD"], ["deps.txt:2"]):
        assert [one["session_id"] for one in journal.json("blame", *asked)] == [kept.id]


def test_a_small_commit_before_much_more_work_and_a_rebase(session, repo, journal, behind):
    repo.put("a.py", "timeout = 30\n").commit("Wait", at="2026-02-01T09:00:00Z")
    writer = repo.edit(session("be patient"), "a.py", "= 30", "= patience_of(customer)")
    repo.commit("Patience", authored="2026-03-02T11:00:00Z", at=LATER)
    repo.edit(writer.at("2026-03-02T15:00:00Z"), "a.py", "\n", "\n" + function("tip", 20))
    journal.ingest(writer)

    assert behind() == [(writer.id, "wrote 1 of its 1 line")]


def test_lines_that_a_session_read_before_it_wrote_the_file(session, repo, journal, behind):
    numbered = "".join(f"{n:>6}\t{line}" for n, line in enumerate(FEE.splitlines(True), 1))
    writer = session("charge tax").tool("Read", {"file_path": str(repo / "a.py")}, numbered)
    repo.write(writer, "a.py", FEE + TAX)
    repo.commit("Both")
    journal.ingest(writer)

    assert behind() == [(writer.id, "wrote 4 of its 10 lines")]


def test_a_revert_is_not_the_work_of_whoever_wrote_the_lines_first(session, repo, journal, behind):
    writer = repo.write(session("charge tax"), "tax.py", TAX)
    repo.commit("Add tax")
    repo.put("tax.py", FEE).commit("Fees instead", at="2026-03-03T09:00:00Z")
    repo.git("revert", "HEAD", at="2026-03-04T09:00:00Z")
    journal.ingest(writer)

    assert behind() == []


def test_a_later_move_is_not_amended_in_by_a_rebase(session, repo, journal, behind):
    repo.put("a.py", TAX + FEE).commit("By hand", authored="2026-03-01T09:00:00Z", at=LATER)
    mover = session("fees first").edit(repo / "a.py", FEE, "").edit(repo / "a.py", TAX, FEE + TAX)
    journal.ingest(mover)

    assert behind() == []


@pytest.mark.parametrize("subject", ["Address the review comments", "Add a tax to every order"])
def test_someone_elses_commit_with_the_same_subject(session, repo, journal, behind, subject):
    maker = session("tidy up").bash(f"git commit -m '{subject}'", f"[old 0badc0de] {subject}")
    repo.put("README.md", "Other\n").commit(subject, at=LATER)
    journal.ingest(maker)

    assert behind() == []


@posix_only
def test_through_a_link_to_the_file_or_to_the_checkout(session, repo, journal, behind, home):
    repo.put("AGENTS.md", "# Rules\n")
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    (home / "link").symlink_to(repo.path)
    repo.commit("Rules", at="2026-02-01T09:00:00Z")
    writer = Repo(home / "link").edit(session("a rule", cwd=home / "link"), "CLAUDE.md", "# ", TAX)
    repo.commit("More rules")
    journal.ingest(writer)

    assert [one[0] for one in behind()] == [writer.id]
    assert journal.json("show", writer.id, "--outline")["other_commits"] != []


def test_a_guess_by_name_is_said_to_be_one(session, repo, journal):
    beside = f"{repo.path}-feature"
    writer = session("charge tax", cwd=beside).edit(f"{beside}/tax.py", "", TAX)
    repo.put("tax.py", TAX).commit("Add tax")

    outcome = journal.ingest(writer).run("blame", "--commit", "HEAD")

    assert "wrote 4" in outcome.out and "by its name alone" in outcome.err


def test_trailers_are_not_read(session, repo, journal, behind):
    idle = session("what does the shop sell?")
    repo.put("tax.py", TAX).commit(f"Add tax\n\nEntire-Checkpoint: {idle.id}\nSession: {idle.id}")
    journal.ingest(idle)

    assert behind() == []


def test_from_outside_the_repository_and_from_python(
    session, repo, journal, behind, monkeypatch, home
):
    writer = repo.write(session("charge tax"), "tax.py", TAX)
    repo.commit("Add tax")
    journal.ingest(writer)
    monkeypatch.chdir(home)

    assert behind("HEAD", repo / "tax.py") == behind("HEAD", "--project", "shop") != []
    (found,) = api.open(journal.db).blame(repo.path, commit="HEAD")
    assert (found.session.id, found.evidence[0].lines, found.evidence[0].of_lines) == (
        writer.id,
        4,
        4,
    )
    assert "not in a git repository" in api.open(journal.db).blame(commit="HEAD").notices[0]
