"""Replies that are written for Codex's screen to lay out."""

from journal.agents.common import lenient_json
from journal.agents.common.fields import objects_at, text_at


def readable(reply: str) -> str:
    """A plan comes in an element, and a review as JSON."""
    review = lenient_json.object_in(reply) if reply.startswith("{") else {}
    if "overall_explanation" not in review:
        return reply.replace("<proposed_plan>", "").replace("</proposed_plan>", "")
    findings = (
        f"- **{text_at(one, 'title')}** {text_at(one, 'body')} "
        + text_at(one, "code_location", "absolute_file_path")
        for one in objects_at(review, "findings")
    )
    verdict = f"Verdict: {text_at(review, 'overall_correctness')}"
    return "\n\n".join([text_at(review, "overall_explanation"), *findings, verdict])
