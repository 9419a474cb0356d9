import json

import pytest

LINKS = "SELECT subagent_id FROM tool_calls WHERE name IN ('Task', 'Agent') ORDER BY id"


@pytest.mark.parametrize("below", ["subagents", "subagents/workflows/wf_1", None])
def test_each_layout_is_filed_under_its_parent(transcript, journal, below):
    agent = transcript.chat().subagent("a1", below).using(cwd="/y/else").prompt("look").reply()

    session = journal.ingest(transcript, agent).session(f"agent-a1@{transcript.id}")

    assert (session.kind, session.parent_id) == ("subagent", transcript.id)
    assert (session.project, session.user_messages) == ("/x/app", 0)
    assert journal.listed("--all") == [transcript.id]


@pytest.mark.parametrize("by", ["result", "text", "meta", "parent call", "task"])
def test_a_call_is_linked_to_its_subagent(transcript, journal, by):
    decoy = transcript.subagent("decoy").prompt("something else")
    agent = transcript.subagent("a1").using(parentToolUseID=None)
    transcript.call("Task", {"prompt": "find it"}, "toolu_1").result(
        "agentId: a1\n<usage>total_tokens: 5</usage>" if by == "text" else "Found.",
        toolUseResult={"agentId": "a1"} if by == "result" else None,
    )
    if by == "parent call":
        agent.using(parentToolUseId="toolu_1")
    journal.ingest(transcript)
    agent.prompt("find it" if by == "task" else "reworded").save()
    if by == "meta":
        agent.path.with_suffix(".meta.json").write_text(json.dumps({"toolUseId": "toolu_1"}))

    assert journal.ingest(decoy).column(LINKS) == [agent.id]


def test_an_agent_id_may_repeat_under_another_parent(new, journal):
    parents = [new().chat(), new().chat()]
    agents = [parent.delegate("look") for parent in parents]

    assert sorted(journal.ingest(*parents, *agents).column(LINKS)) == [a.id for a in agents]


def test_an_orphan_is_filed_alone_until_its_parent_comes(transcript, journal):
    agent = transcript.chat().subagent().using(cwd="/y/else").prompt("look")

    assert journal.ingest(agent).listed("--all") == [agent.id]
    assert journal.session(agent).project == "/y/else"
    assert journal.ingest(transcript).listed("--all") == [transcript.id]
    assert journal.column("SELECT path FROM projects") == ["/x/app"]


def test_a_compaction_file_is_a_recap_and_a_workflow_journal_no_session(transcript, journal):
    recap = transcript.chat().subagent("acompact-1f").prompt("Sum up").reply()
    workflow = transcript.path.with_suffix("") / "subagents/workflows/wf_1/journal.jsonl"
    workflow.parent.mkdir(parents=True)
    workflow.write_text('{"type": "started"}\n')
    transcript.save(), recap.save()

    assert journal.run("ingest", "--quiet", "--strict") == (0, "", "")
    assert journal.column("SELECT kind FROM sessions ORDER BY 1") == ["main", "recap"]


def test_an_inline_subagent_is_not_the_person(transcript, journal):
    transcript.prompt("go").using(isSidechain=True).prompt("search the code").reply()

    session = journal.ingest(transcript).only_session()

    assert (session.user_messages, session.assistant_text_chars) == (1, 0)
