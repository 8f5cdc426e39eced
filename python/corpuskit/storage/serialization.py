"""The JSON type of the stored formats, and its hash."""

import json
from typing import Any, TypeAlias

JsonObject: TypeAlias = dict[str, Any]
"""A JSON object as it is stored. Only `serialize` and `deserialize` functions use its keys."""


def hash_json(value: object) -> str:
    """Return a 32-digit hexadecimal hash of a JSON value. Shard metadata stores it."""
    from hashlib import sha256

    return sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:32]
