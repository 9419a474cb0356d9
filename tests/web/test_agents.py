"""The pages of a journal with several agents."""

import re

from playwright.sync_api import expect

from tests.agents.others.writers import Codex, Cursor, patch, read, update


def test_the_agent_is_shown_and_can_be_chosen(journal, transcript, serve, visit):
    journal.ingest(transcript.chat("The basket, with Claude"))
    server = serve(journal)
    expect(visit(server=server).get_by_label("Agent")).to_have_count(0)

    both = patch(update("/x/app/cart.py", "a", "b"), update("/x/app/tax.py", "c", "d"))
    read(journal, Codex().chat("The basket, with Codex").call("apply_patch", both, "Success"))
    page = visit(server=server)
    expect(page.locator(".sessions .badge")).to_have_text(["Codex", "Claude Code"])

    page.get_by_label("Agent").select_option(label="Codex")
    expect(page).to_have_url(re.compile(r"\?agent=codex$"))
    expect(page.locator(".sessions .title")).to_have_text(["The basket, with Codex"])
    page.locator(".sessions .title").click()
    expect(page.locator(".call summary")).to_contain_text("cart.py and 1 more")
    expect(page.locator(".call .change")).to_have_text("+2 -2")
    expect(visit("/?agent=nobody", server=server).locator("#agent-problem")).to_contain_text(
        "No agent"
    )


def test_what_is_not_recorded_is_not_zero(journal, serve, visit):
    server = serve(read(journal, Cursor(has_times=False).chat()))

    for address in ("/", "/-/journal/stats", "/-/journal/project/app"):
        page = visit(address, server=server)
        assert not re.search(r"\$0|\b0s\b", page.locator("main").text_content())
    expect(visit("/-/journal/stats", server=server).locator(".tiles")).to_contain_text("unknown")
