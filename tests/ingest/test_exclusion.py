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


def test_it_deletes_nothing_stored_and_can_be_lifted(transcript, journal, configure):
    journal.ingest(transcript.prompt("before"))

    configure('exclude = ["/x/app"]')
    assert journal.ingest(transcript.prompt("after")).prompts() == ["before"]

    configure("")
    assert journal.ingest().prompts() == ["before", "after"]
