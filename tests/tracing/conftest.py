import pytest


@pytest.fixture
def session(new, repo):
    """Makes a transcript in the repository, on 2026-03-02 unless told otherwise."""

    def make(request, at="2026-03-02T10:00:00Z", cwd=None):
        return new(cwd=cwd or repo.path, at=at).prompt(request).reply().prompt("go ahead")

    return make
