import pytest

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
SVG = b'<svg xmlns="http://www.w3.org/2000/svg" onload="window.hacked=1"/>'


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
        long.bash(f"step {number}", output, id=f"toolu_{number}")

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
    return journal


@pytest.fixture(scope="package")
def web(sample):
    with serving(sample) as client:
        yield client
