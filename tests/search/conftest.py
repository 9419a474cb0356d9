import pytest


@pytest.fixture
def saying(new, journal):
    """Ingests a session for each text, and returns their ids."""

    def ingest(*texts):
        transcripts = [new().chat("have a look").reply(text) for text in texts]
        journal.ingest(*transcripts)
        return [transcript.id for transcript in transcripts]

    return ingest
