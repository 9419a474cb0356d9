"""Random but plausible histories, for the property tests."""

from tests.builder import image, text

WORDS = (
    "cache retry deploy schema getUserById src/app.py:12 naïve 连接超时 🎉 token index flaky the "
    'a "quoted" back\\slash \x1b[31mred\x1b[0m sk-ant-api03-Zq8Lm2Vx9Rt4Yb7Nc1Kd5Hf3'
).split()


def words(random):
    return " ".join(random.choices(WORDS, k=random.randint(1, 12)))


def _mid_turn(transcript, random):
    typed = words(random)
    transcript.enqueue(typed).note("queue-operation", operation="remove")
    random.choice([transcript.queued, transcript.prompt, len])(typed)


def _parallel_calls(transcript, random):
    first = transcript.call("Read", {"file_path": "src/app.py"}).last_call
    transcript.call("Grep", {"pattern": words(random)}).result(words(random))
    transcript.result(words(random), id=first)


def _split_reply(transcript, random):
    id = f"msg_{random.getrandbits(40)}"
    for tokens in (1, 1, random.randint(2, 900)):
        transcript.reply(words(random), id=id, output_tokens=tokens)


def _rewind(transcript, random):
    parent = transcript.last_uuid
    transcript.prompt(words(random)).reply(words(random))
    transcript.prompt(words(random), parentUuid=parent)


STEPS = (
    lambda t, r: t.prompt(words(r)),
    lambda t, r: t.prompt([text(words(r)), image()]),
    lambda t, r: t.reply(words(r) * 3),
    lambda t, r: t.thinking(words(r)),
    lambda t, r: t.bash(words(r), words(r), is_error=r.random() < 0.3),
    lambda t, r: t.bash("git commit -m 'Mend it'", f"[main {r.getrandbits(32):08x}] Mend it"),
    lambda t, r: t.edit("/x/app/a.py", words(r), words(r), is_error=r.random() < 0.3),
    lambda t, r: t.result(words(r), id=f"toolu_lost{r.getrandbits(30)}"),
    lambda t, r: t.command("review", words(r)),
    lambda t, r: t.record("system", subtype="turn_duration", durationMs=r.randint(1, 9999)),
    lambda t, r: t.record("system", subtype="compact_boundary").prompt("Recap", isCompactSummary=1),
    lambda t, r: t.note("ai-title", aiTitle=words(r)),
    lambda t, r: t.note("pr-link", prUrl=f"https://example.com/o/r/pull/{r.randint(1, 3)}"),
    lambda t, r: t.note("file-history-snapshot", snapshot={}),
    lambda t, r: t.using(cwd=r.choice(["/x/app", "/x/app/src", "/x/lib", "/y/app"])),
    lambda t, r: t.using(gitBranch=r.choice(["main", "fix"])),
    _mid_turn,
    _parallel_calls,
    _split_reply,
    _rewind,
)


def grow(transcript, random, steps):
    for step in random.choices(STEPS, k=steps):
        step(transcript, random)
    return transcript


def history(new, random):
    """Sessions with subagents, forks, and summaries of one another."""
    mains = [grow(new().prompt(words(random)), random, 12) for _ in range(3)]
    agent = grow(mains[0].delegate(words(random)), random, 5)
    forks = [mains[1].fork("0fork"), mains[1].fork("fork")]
    for transcript in mains + forks:
        leaf = random.choice(mains).last_uuid
        grow(transcript.note("summary", summary=words(random), leafUuid=leaf), random, 6)
    return [*mains, agent, *forks]
