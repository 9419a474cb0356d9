import pytest

from tests.releases.samples import RELEASES


@pytest.fixture(params=RELEASES)
def release(request):
    return RELEASES[request.param]
