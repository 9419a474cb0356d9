import json

import pytest

from tests.builder import PNG, image, text


@pytest.fixture
def story(transcript, journal):
    transcript.prompt([text("use ghp_" + "Ab1Cd2Ef3" * 4), image()]).thinking("hmm")
    agent = transcript.bash("privateinput", "privateoutput").delegate("look").reply("Seen.")
    transcript.reply("Done.").record("system", subtype="turn_duration", durationMs=900)
    bridge = transcript.subagent("acompact-1").prompt("Sum up").reply("So far: done.")
    transcript.record("system", subtype="compact_boundary").prompt("next")
    return journal.ingest(transcript, agent, bridge)


def test_the_signal_in_order_with_its_manifest(story, home):
    story.ok("export", "0", "--format", "events", "--output-dir", "out")
    (file,) = (home / "out").rglob("events.json")
    events = json.loads(file.read_bytes())
    manifest = json.loads(file.with_name("manifest.json").read_bytes())

    assert [event["type"] for event in events] == (
        "prompt thinking tool_call subagent reply turn_duration chapter_break prompt".split()
    )
    assert (file.parent / "assets" / events[0]["images"][0]).read_bytes() == PNG
    assert events[2]["name"] == "Bash" and b"private" not in file.read_bytes()
    assert (events[3]["tokens"], events[3]["duration_ms"]) == (1234, 5000)
    assert "events" not in events[3] and events[6]["recap"] == "So far: done."
    assert manifest["signal_bytes"] == file.stat().st_size < manifest["source_bytes"]
    assert manifest["estimated_tokens"] == manifest["signal_bytes"] // 4
    assert manifest["estimation_method"] and manifest["counts"]["prompt"] == 2
    assert [one["kind"] for one in manifest["pii_warnings"]] == ["github_token"]


def test_subagents_own_events_come_on_request(story):
    events = json.loads(story.ok("export", "0", "--format", "events", "--include-subagents"))

    (subagent,) = [event for event in events if event["type"] == "subagent"]

    assert [event["text"] for event in subagent["events"]] == ["look", "Seen."]


def test_json_has_everything(story):
    whole = json.loads(story.ok("export", "0", "--format", "json"))

    assert whole["entries"][2]["input"] == {"command": "privateinput"}
    assert (len(whole["subagents"]), len(whole["usage"]), len(whole["images"])) == (2, 4, 1)


def test_html_needs_nothing_else(story):
    page = story.ok("export", "0", "--format", "html", "--include-subagents")

    assert 'src="data:image/png' in page and "Seen." in page and "<style>" in page
    assert 'href="/' not in page and 'src="/' not in page
