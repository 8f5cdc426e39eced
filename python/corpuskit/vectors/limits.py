"""Size limits and defaults. The CLI imports them at startup, so this module has no imports."""

MAX_ROWS = 1_000_000_000
MAX_DIM = 65_536
MAX_KEY_BYTES = 65_536
MAX_HASHES = 4
MAX_NGRAM = 64
DEFAULT_NEIGHBOUR_COUNT = 10
