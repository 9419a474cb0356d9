import pytest

from tests.builder import PNG, image, text


@pytest.mark.parametrize(
    ("data", "suffixes"),
    [
        (PNG, [".png"]),
        (b"\xff\xd8\xff\xe0 the rest", [".jpg"]),
        (b"GIF89a the rest", [".gif"]),
        (b"RIFF\n\0\0\0WEBP the rest", [".webp"]),
        (b"RIFF\n\0\0\0WAVE the rest", []),
        (b"<svg/>", []),
    ],
    ids=["png", "jpeg", "gif", "webp", "wave", "svg"],
)
def test_an_image_is_judged_by_its_bytes(transcript, journal, home, data, suffixes):
    journal.ingest(transcript.chat([text("look at this"), image(data, "image/png")]))
    journal.ok("export", transcript.id, "--output-dir", "out")
    assert [path.suffix for path in (home / "out").glob("*/assets/*")] == suffixes
