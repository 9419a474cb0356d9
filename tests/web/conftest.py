import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.builder import Transcript, image, text
from tests.driver import Journal
from tests.web.server import serving

# Anything that loads from here is a failure. The address is the page's own, so nothing leaves.
HOSTILE = (
    "<script>window.hacked = 1</script><img src=/leak onerror='window.hacked = 1'>"
    "\"'><svg onload=window.hacked=1> {{ 7 * 7 }} </title></textarea></pre>\n\n"
    "![x](/leak) [click](javascript:window.hacked=1) <iframe src=/leak></iframe>\n\n"
    '```"><img src=/leak>\n<script>window.hacked = 1</script>\n```'
)
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
WIDTHS = {"desktop": 1280, "phone": 390}
SVG = b'<svg xmlns="http://www.w3.org/2000/svg" onload="window.hacked=1"/>'
FILLER = "".join(f"a test of line {number}\n" for number in range(150))
LONG_PROMPT = f"{FILLER}the flaky test is in the scheduler\n{FILLER}"
OUTPUTS = {
    10: "a quokka",
    400: f"one quokka\n{FILLER * 3}two quokkas",
    700: f"{FILLER}{'wide ' * 300} a flaky test timed out\n{FILLER}",
    900: "the last quokka",
}


@pytest.fixture(scope="package")
def sample(tmp_path_factory):
    """A journal that tests only read."""
    projects = tmp_path_factory.mktemp("sample") / "projects"
    rich = Transcript(projects, "rich", folder="-x-launcher").chat([text("see this"), image()])
    rich.thinking("pondering").reply("Use **this**:\n```python\nimport os\n```").title("A rich one")
    rich.edit("/x/app/a.py").bash("make", "boom", is_error=True).prompt("=SUM(A1)")
    rich.note("pr-link", prUrl="https://example.com/o/r/pull/7")
    rich.delegate("look around").reply("a subagent's answer").save()

    long = Transcript(projects, "long", cwd="/x/api", at="2026-03-05T10:00:00Z").chat()
    for number in range(1000):
        output = "line\n" * 2000 + "a wombat burrow" if number == 800 else "fine"
        output = OUTPUTS.get(number, output)
        long.bash(f"step {number}", output, id=f"toolu_{number}")
        if number == 600:
            long.at("2026-03-06T09:00:00Z").prompt(LONG_PROMPT)
    long.delegate("count them").reply("one more quokka").save()
    for number in range(3):
        at = f"2025-03-1{number * 2}T10:00:00Z"
        Transcript(projects, f"old{number}", cwd="/x/cli", at=at, gitBranch="fix").chat().save()

    hostile = Transcript(projects, "hostile", cwd=f"/x/{HOSTILE[:60]}", gitBranch=HOSTILE)
    hostile.chat([text(HOSTILE), image(SVG, "image/svg+xml"), image(SVG)]).reply(HOSTILE)
    hostile.thinking(HOSTILE).tool(HOSTILE, {HOSTILE: HOSTILE}, HOSTILE, id=HOSTILE).title(HOSTILE)
    hostile.edit(HOSTILE, HOSTILE, HOSTILE * 2).reply(HOSTILE, model=HOSTILE)
    hostile.note("pr-link", prUrl="javascript:window.hacked=1")

    for transcript in (rich, long, hostile, Transcript(projects, "tiny").prompt("a tiny one")):
        transcript.save()
    journal = Journal(projects.parent / "journal.db")
    journal.ok("ingest", projects)
    journal.ok("note", "hostile", HOSTILE)
    journal.ok("tag", "hostile", HOSTILE[:60])
    journal.ok("tag", "old1", "keep")
    return journal


@pytest.fixture(scope="package")
def web(sample):
    with serving(sample) as client:
        yield client


@pytest.fixture(scope="module")
def browser(needs, real_path):
    found = (shutil.which(name, path=real_path) for name in BROWSERS)
    program = os.environ.get("JOURNAL_TEST_BROWSER") or next(filter(None, found), None)
    needs(program, "no Chromium on PATH: install it, or set JOURNAL_TEST_BROWSER")
    with sync_playwright() as playwright:
        environment = {**os.environ, "PATH": real_path}
        yield playwright.chromium.launch(executable_path=program, env=environment)


@pytest.fixture
def visit(browser, web):
    """Opens an address, by default in the sample. An error in a script fails the test."""
    contexts, errors = [], []

    def open_page(address="/", server=web, width=1280, **options):
        viewport = {"width": width, "height": 700}
        options |= {"base_url": str(server.base_url), "viewport": viewport, "locale": "en-US"}
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", errors.append)
        page.goto(f"/?token={server.token}")
        if address != "/":
            page.goto(address if address.startswith(("/", "file:")) else f"/-/journal/{address}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture(params=WIDTHS.values(), ids=WIDTHS.keys())
def width(request):
    return request.param


def expect_on_show(locator):
    """It is wholly inside the viewport, and neither clipped nor covered."""
    expect(locator).to_be_in_viewport(ratio=0.99)
    assert locator.evaluate(
        """one => {
            const box = one.getClientRects()[0];
            const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
            return one.contains(document.elementFromPoint(x, y));
        }"""
    )
