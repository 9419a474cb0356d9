"""Source files for tests to commit."""


def function(name, lines=4):
    """So many lines that no other function has, the first included."""
    body = (f"    {name}_total = add_up_{name}({name}_total, {n})\n" for n in range(1, lines))
    return f"def compute_{name}({name}_total):\n{''.join(body)}"


def evidence(found):
    """Each session of `blame --json`, with the words of its evidence."""
    return [(one["session_id"], *(item["text"] for item in one["evidence"])) for one in found]
