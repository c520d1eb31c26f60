"""Makes up uids for rebuilt objects. Text shows none, and an object without one would be taken for a manifest."""

from hashlib import blake2s


def made_up_uid(ref: str) -> str:
    return f"text-{blake2s(ref.encode(errors='replace'), digest_size=12).hexdigest()}"
