def test_newest_first_with_the_prompt_behind_each_change(new, journal):
    old = (
        new()
        .prompt("add retries")
        .command("model", "opus")
        .edit("/x/app/a.py")
        .prompt("now docs")
        .edit("/x/app/b.md")
    )
    tree = new(cwd="/x/app/.claude/worktrees/w", at="2026-03-03T10:00:00Z").prompt("drop retries")
    reader = new(at="2026-03-04T10:00:00Z").prompt("explain").tool("Read", {"file_path": "a.py"})
    journal.ingest(old, tree.edit("/x/app/.claude/worktrees/w/a.py"), reader)

    found = journal.json("blame", "/x/app/a.py")

    assert [
        (one["session_id"], t["action"], t["prompt"]) for one in found for t in one["touches"]
    ] == [
        (reader.id, "read", "explain"),
        (tree.id, "edit", "drop retries"),
        (old.id, "edit", "add retries"),
    ]
    assert "edit +2 -1" in journal.ok("blame", "a.py")


def test_a_relative_path_is_from_the_current_directory(new, journal, home, monkeypatch):
    (home / "app/src").mkdir(parents=True)
    ours = new(cwd=home / "app").prompt("go").edit(home / "app/a.py")
    journal.ingest(ours, new().prompt("go").edit("/x/app/a.py"))
    monkeypatch.chdir(home / "app/src")

    assert [one["session_id"] for one in journal.json("blame", "../a.py")] == [ours.id]


def test_a_subagents_change_is_put_down_to_the_persons_prompt(transcript, journal):
    agent = transcript.prompt("tidy up").delegate("tidy a.py").edit("/x/app/a.py")

    (found,) = journal.ingest(transcript, agent).json("blame", "/x/app/a.py")

    assert (found["session_id"], found["touches"][0]["prompt"]) == (transcript.id, "tidy up")


def test_a_failed_edit_changed_nothing(transcript, journal):
    journal.ingest(transcript.prompt("go").edit("/x/app/a.py", is_error=True))

    assert "No session changed" in journal.refuses("blame", "/x/app/a.py", status=1)


def test_a_folder_and_only_edits(new, journal, home, monkeypatch):
    (home / "app/src").mkdir(parents=True)
    editor = new(cwd=home / "app").prompt("go").tool("Read", {"file_path": "src/a.py"})
    editor.edit(home / "app/src/a.py").edit(home / "app/src/lib/b.py").edit(home / "app/src2/c.py")
    reader = new(cwd=home / "app", at="2026-03-04T10:00:00Z").tool(
        "Read", {"file_path": "src/a.py"}
    )
    journal.ingest(editor, reader, new().prompt("go").edit("/x/app/src/gone/a.py"))
    monkeypatch.chdir(home / "app")

    def touched(*arguments):
        return [
            (one["session_id"], len(one["touches"])) for one in journal.json("blame", *arguments)
        ]

    assert touched("src") == touched("src/") == [(reader.id, 1), (editor.id, 3)]
    assert touched("src", "--edits") == [(editor.id, 2)]
    assert touched(".", "--edits") == [(editor.id, 3)]
    assert touched("src/a.py", "--edits") == [(editor.id, 1)]
    assert len(touched("src/gone")) == len(touched("/x/app")) == 1
    assert "2 files: src/a.py, src/lib/b.py" in journal.ok("blame", "src")


def test_a_folder_in_a_checkout_of_the_same_name(new, repo, journal):
    repo.put("src/a.py", "")
    theirs = new(cwd="/laptop/shop").prompt("go").edit("/laptop/shop/src/a.py")
    journal.ingest(theirs, new().prompt("go").edit("/x/app/src/a.py"))

    assert [one["session_id"] for one in journal.json("blame", "src")] == [theirs.id]
