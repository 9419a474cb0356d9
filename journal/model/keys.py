"""Short hashes that stand for records and texts."""

from hashlib import blake2b


def key_of(identity: str | bytes) -> int:
    """Hash a record's id or a text to 64 bits, which is small enough to keep for every record."""
    data = identity.encode() if isinstance(identity, str) else identity
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)
