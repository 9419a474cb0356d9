import pytest


@pytest.mark.parametrize(
    "pattern", ["/x/client", "/x/client/", "/x/cli*", "client", "/x/client/**"]
)
def test_one_matching_cwd_keeps_a_whole_session_out(new, journal, configure, pattern):
    configure(f'exclude = ["{pattern}"]')
    kept, visiting = new().chat(), new().chat().using(cwd="/x/client/src").prompt("go")
    agent = visiting.using(cwd="/x/app").delegate("look")
    visiting.side_file("log.txt", b"output")
    worktree = new(cwd="/x/client-worktrees/a").chat()

    journal.ingest(kept, visiting, agent, worktree)

    assert journal.column("SELECT session_id FROM archive_files") == [kept.id]


def test_a_file_without_a_cwd_waits_if_its_folder_is_suspect(new, journal, configure):
    configure('exclude = ["/x/client"]')
    hidden, kept = new(cwd="/x/client").enqueue("hidden"), new(cwd="/x/client-two").enqueue("kept")
    assert journal.ingest(hidden, kept).prompts() == []

    assert journal.ingest(hidden.reply(), kept.reply()).prompts() == ["kept"]


def test_a_pattern_may_go_through_a_link(new, journal, configure, home):
    (home / "link").symlink_to(home / "real")
    configure('exclude = ["~/link/client"]')

    assert journal.ingest(new(cwd=home / "real/client").chat()).prompts() == []


def test_it_deletes_nothing_stored_and_can_be_lifted(transcript, journal, configure):
    journal.ingest(transcript.prompt("before"))

    configure('exclude = ["/x/app"]')
    assert journal.ingest(transcript.prompt("after")).prompts() == ["before"]

    configure("")
    assert journal.ingest().prompts() == ["before", "after"]


def test_a_subagent_that_was_excluded_and_gone_returns_to_its_family(
    transcript, journal, other, configure
):
    agent = transcript.chat().delegate("look").edit("/x/app/a.py")
    configure('exclude = ["/x/app"]')
    journal.ingest(transcript, agent)
    for one in (transcript, agent):
        one.path.unlink()
    journal.ingest()

    configure("")
    journal.ingest(transcript, agent)

    assert journal.session(transcript).files_changed == 1
    assert journal.derived() == other.ingest().derived()
