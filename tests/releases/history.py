"""The invented history that each release's sample journal is made from."""

import json
import os
from random import Random

from tests import generator
from tests.builder import TEN_O_CLOCK, Transcript, image, line, text

MAIN, REWRITTEN, FORGOTTEN, HOLDER, PROMPTS_ONLY = (
    f"{digit * 8}-0000-4000-8000-000000000000" for digit in "12345"
)
# A word that only the forgotten session has.
FORGOTTEN_WORD = "xyzzy"
# Each word, with the one session that has it.
WORDS = {
    "wombat": MAIN,  # a prompt
    "quokka": MAIN,  # a subagent's reply
    "numbat": MAIN,  # a side file
    "bilby": MAIN,  # the plan
    "dingo": MAIN,  # a task
    "platypus": MAIN,  # a note
    "echidna": REWRITTEN,  # only in the first generation
    "kookaburra": REWRITTEN,  # only in the second
    "cassowary": PROMPTS_ONLY,
}


def _main(claude):
    main = Transcript(claude / "projects", MAIN, slug="calm-owl", teamName="red")
    main.chat([text("feed the wombat"), image()]).thinking("It eats grass.")
    main.edit("/x/app/feed.py").bash("git commit -m 'Feed it'", "[main 1a2b3c4] Feed it")
    main.bash("make test", "2 failed", is_error=True).bash("env", "password=Tr0ub4dor93x")
    main.bash("cat log", "<persisted-output>\nOutput too large. Full output saved to: /o/log.txt")
    main.side_file("log.txt", b"the numbat log\n")
    agent = main.delegate("look round").reply("Found a quokka.").save()
    agent.path.with_suffix(".meta.json").write_text('{"agentType": "Explore"}')
    main.note("pr-link", prUrl="https://example.com/o/r/pull/7", prRepository="o/r", prNumber=7)
    main.record("system", subtype="turn_duration", durationMs=9000)
    main.record("system", subtype="compact_boundary").prompt("So far", isCompactSummary=True)
    main.command("review", "the diff").prompt("[Request interrupted by user]").title("Feeding time")
    main.save()
    (claude / "plans").mkdir()
    (claude / "plans/calm-owl.md").write_text("# Count each bilby\n")
    (claude / "tasks" / MAIN).mkdir(parents=True)
    (claude / "tasks" / MAIN / "1.json").write_text(json.dumps({"subject": "Walk the dingo"}))


def _every_kind_of_record(projects):
    """So that a change to the reader shows in the rows."""
    ids = (f"random-{number}" for number in range(9))
    for transcript in generator.history(lambda: Transcript(projects, next(ids)), Random(1)):
        generator.grow(transcript, Random(transcript.id), 40).save()
    odd = Transcript(projects, "odd", cwd="/x/app/.claude/worktrees/w")
    odd.prompt("<task-notification>done</task-notification>").prompt("a caveat", isMeta=True)
    odd.prompt("<bash-input>ls</bash-input>").prompt("<bash-stdout>a.py</bash-stdout>")
    odd.prompt("Do this", planContent="# Plan: Tidy up").prompt(
        "<system-reminder>x</system-reminder>y"
    )
    odd.tool("AskUserQuestion", {"q": "Which?"}, toolUseResult={"answers": {"Which?": "Both"}})
    odd.bash("rm a", "The user doesn't want to, the user said: keep it", is_error=True)
    odd.bash("cat > db.yml <<EOF\npassword: Tr0ub4dor93x\nport: 5432\nEOF")
    odd.record("system", subtype="away_summary", content="Tidied.").note("hologram")
    odd.save(odd.bytes() + b"junk\n")


def live(claude, journal):
    """Write the history under `claude`, and use `journal(*arguments)` on it as a person would."""

    def ingest(mtime):
        for path in claude.rglob("*"):
            if path.stat().st_mtime > mtime:
                os.utime(path, (mtime, mtime))
        journal("ingest")

    projects = claude / "projects"
    _main(claude)
    _every_kind_of_record(projects)
    rewritten = (
        Transcript(projects, REWRITTEN, cwd="/x/api").chat().prompt("an echidna " * 9).save()
    )
    forgotten = Transcript(projects, FORGOTTEN).chat(f"a {FORGOTTEN_WORD} plan").save()
    holder = Transcript(projects, HOLDER)
    holder.note("summary", summary=f"The {FORGOTTEN_WORD} plan", leafUuid=forgotten.last_uuid)
    holder.chat().save()
    typed = [("feed the wombat", MAIN), (f"a {FORGOTTEN_WORD} plan", FORGOTTEN)]
    typed += [("draw a cassowary", PROMPTS_ONLY), ("in colour", PROMPTS_ONLY)]
    (claude / "history.jsonl").write_bytes(
        b"".join(
            line({"display": words, "timestamp": TEN_O_CLOCK, "project": "/x/app", "sessionId": id})
            for words, id in typed
        )
    )
    ingest(TEN_O_CLOCK / 1000)
    rewritten.records.pop()
    rewritten.prompt("a kookaburra " * 20).save()
    ingest(TEN_O_CLOCK / 1000 + 3600)
    journal("star", MAIN)
    journal("tag", MAIN, "zoo", "dropped")
    journal("tag", MAIN, "dropped", "--remove")
    journal("note", MAIN, "ask the platypus")
    journal("forget", FORGOTTEN, "--yes")
