"""Short hashes that stand for records and texts."""

from hashlib import blake2b

# Copying this takes half as long as making another.
_EMPTY = blake2b(digest_size=8)


def key_of(identity: str | bytes) -> int:
    """Hash a record's id or a text to 64 bits, which is small enough to keep for every record."""
    hasher = _EMPTY.copy()
    hasher.update(identity.encode() if isinstance(identity, str) else identity)
    return int.from_bytes(hasher.digest(), signed=True)
