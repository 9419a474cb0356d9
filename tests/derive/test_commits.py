"""Which commits, pull requests and changed files count as a session's work."""

import pytest

HEREDOC = (
    """git add -A && git commit -m "$(cat <<'EOF'\nDon't "drop" rows\n\nBody; more\nEOF\n)" """
)


def commits(journal):
    return journal.rows("SELECT sha, subject FROM commits ORDER BY position, rowid")


def commit(transcript, subject, sha="1a2b3c4", branch="main", options=""):
    return transcript.bash(f'git commit {options} -m "{subject}"', f"[{branch} {sha}] {subject}")


@pytest.mark.parametrize(
    "command",
    [
        'GIT_AUTHOR_NAME="A B" git commit -m Fix',
        "env TZ=UTC timeout 60 git -c user.name=x --no-pager commit -am Fix",
        "git cherry-pick 9f8e7d6",
        "bash -c 'git commit -m Fix'",
        "uv run git commit -m Fix",
        "git revert --no-edit HEAD",
        "if make test; then git commit -m Fix; fi",
        "# don't forget\n/usr/bin/git \\\n  commit --message=Fix 2>&1 | tail -3",
        "(cd /tmp/other && make) && git commit -m Fix",
        "git worktree add -b fix /tmp/wt && cd /tmp/wt && git commit -m Fix",
    ],
)
def test_a_commit_is_recorded_however_it_is_made(transcript, journal, command):
    journal.ingest(transcript.bash(command, "[main 1a2b3c4] Fix\n 1 file changed"))

    assert commits(journal) == [("1a2b3c4", "Fix")]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cd /tmp/scratch && git init && git commit -m init", "[main (root-commit) 1a2b3c4] init"),
        ("git -C /private/tmp/t commit -qm init", ""),
        ('D=$(mktemp -d); cd "$D"; git init -q; git commit -q -m init', ""),
        ('cd "$TMPDIR/repo" && git commit -m init', "[main 1a2b3c4] init"),
        ("git commit -m init", "Command running in background with ID: b1. Output is in /tmp/o"),
        ("git commit -m init | tail -1", "nothing to commit, working tree clean"),
        ("git commit -am init 2>&1 | tail -5", "ruff.....Failed\n- hook id: ruff"),
        ("git commit -qm init; git status", "husky - pre-commit script failed (code 1)"),
        ("git diff --quiet || git commit -m init", ""),
        ("git commit -m init; true", "nichts zu committen"),
        ("echo git commit -q -m init", "git commit -q -m init"),
        ("git commit --dry-run -m init", "On branch main"),
        ("cat > go.sh <<EOF\ngit commit -m init\nEOF", ""),
        ("echo 'now run; git commit -m init'", ""),
        ("git cherry-pick --abort", ""),
    ],
)
def test_what_is_not_the_projects_commit(transcript, journal, command, output):
    journal.ingest(transcript.bash(command, output))

    assert commits(journal) == []


def test_a_scratch_repository_is_told_by_the_records_directory_too(transcript, journal):
    journal.ingest(commit(transcript.chat().using(cwd="/tmp/scratch"), "init"))

    assert commits(journal) == []


def test_a_project_that_lies_under_tmp_keeps_its_work(new, journal):
    journal.ingest(commit(new(cwd="/tmp/app").edit("/tmp/app/a.py"), "Fix"))

    assert commits(journal) == [("1a2b3c4", "Fix")]
    assert journal.value("SELECT files_changed FROM sessions") == 1


def test_an_amend_in_the_same_call_is_one_commit(transcript, journal):
    command = "git commit -m Fix && git commit --amend --no-edit"
    journal.ingest(transcript.bash(command, "[main 1111111] Fix\n[main 2222222] Fix\n Date: x"))

    assert commits(journal) == [("2222222", "Fix")]


def test_an_amend_replaces_a_commit_that_an_earlier_ingest_stored(transcript, journal, other):
    journal.ingest(commit(commit(transcript, "First", "0000000"), "wip", "1111111"))
    journal.ingest(commit(transcript, "Fix it properly", "2222222", options="--amend"))

    assert commits(journal) == [("0000000", "First"), ("2222222", "Fix it properly")]
    assert journal.derived() == other.ingest().derived()


def test_an_amend_spares_another_branchs_commit_and_one_that_failed_spares_all(transcript, journal):
    commit(transcript, "Fix", "1111111")
    commit(transcript, "By hand, reworded", "2222222", "other", "--amend")
    journal.ingest(transcript.bash("git commit --amend -m No", "error: gpg failed", is_error=True))

    assert commits(journal) == [("1111111", "Fix"), ("2222222", "By hand, reworded")]


def test_an_amend_in_a_rebase_finds_its_commit_by_subject(transcript, journal):
    commit(commit(transcript, "Spool the push body", "1111111"), "Show progress", "2222222")
    journal.ingest(
        commit(transcript, "Spool the whole push body", "3333333", "detached HEAD", "--amend")
    )

    assert commits(journal) == [
        ("2222222", "Show progress"),
        ("3333333", "Spool the whole push body"),
    ]


def test_a_quiet_amend_leaves_no_dead_hash(transcript, journal):
    journal.ingest(commit(transcript, "Fix").bash("git commit -q --amend --no-edit", ""))

    assert commits(journal) == [(None, "Fix")]


@pytest.mark.parametrize(
    "command",
    [HEREDOC, "git commit -q -F - <<'EOF' && git log --oneline\nDon't \"drop\" rows\nEOF"],
)
def test_a_quiet_commit_has_its_subject_and_the_hash_that_was_listed(transcript, journal, command):
    journal.ingest(
        transcript.bash(command, '1a2b3c4 (HEAD -> main) Don\'t "drop" rows\n9f8e7d6 Old')
    )

    assert commits(journal) == [("1a2b3c4", 'Don\'t "drop" rows')]


@pytest.mark.parametrize("link_first", [True, False])
def test_a_pull_request_has_its_title_and_branch(transcript, journal, link_first):
    url = "https://example.com/o/app/pull/7"
    transcript.chat().call(
        "Bash", {"command": "gh pr create -H me:fix/x --title 'Fix x' -b 'a; b'"}
    )
    if link_first:
        journal.ingest(transcript.note("pr-link", prUrl=url, prNumber=7))
    journal.ingest(transcript.result(url).note("pr-link", prUrl=url, prNumber=7))

    assert journal.rows("SELECT number, title, branch FROM pull_requests") == [
        (7, "Fix x", "fix/x")
    ]


@pytest.mark.parametrize(
    "path",
    [
        "/home/me/.claude/plans/x.md",
        "C:\\Users\\me\\.claude-work\\plans\\x.md",
        "/home/me/.claude/projects/-x-app/memory/MEMORY.md",
        "/x/app/moved-plans/brave-otter.md",
        "/tmp/probe.py",
    ],
)
def test_plans_memory_and_temporary_files_are_no_changes_to_the_project(new, journal, path):
    journal.ingest(new(slug="brave-otter").chat().edit(path).edit("/x/app/.claude/settings.json"))

    assert journal.json("list")[0]["files_changed"] == 1
    assert [file["path"] for file in journal.json("show", "0", "--outline")["files"]] == [
        ".claude/settings.json"
    ]
    assert len(journal.json("blame", path)) == 1
