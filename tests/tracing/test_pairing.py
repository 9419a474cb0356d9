import random

import pytest

from journal.tracing.pairing import Pairing
from journal.tracing.text import Text


@pytest.mark.parametrize("seed", range(20))
def test_unchanged_lines_keep_their_places_in_a_long_file(seed):
    choose = random.Random(seed)
    old = [choose.choice([f"line{n}", "}", ""]) for n in range(choose.choice([5, 300, 3000]))]
    new = []
    for number, line in enumerate(old):
        new += choose.choices([[line], [], [line, f"new{number}"]], [50, 1, 1])[0]

    pairing = Pairing(Text("\n".join(old) + "\n"), Text("\n".join(new) + "\n"))

    kept = {at: was for at in range(len(new)) if (was := pairing.kept(at)) is not None}
    assert all(new[at] == old[was] for at, was in kept.items())
    assert list(kept.values()) == sorted(set(kept.values()))
    assert {at for at, line in enumerate(new) if line.startswith("line")} <= kept.keys()
