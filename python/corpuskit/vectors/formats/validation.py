"""Validation common to all vector file formats."""

from collections.abc import Sequence

from corpuskit.errors import InputError, emit_warning
from corpuskit.vectors.limits import MAX_DIM, MAX_HASHES, MAX_NGRAM, MAX_ROWS


def create_corruption_error(name: str, problem: str) -> InputError:
    """Return the error for a file that has a recognized format but invalid content."""
    return InputError(f"{name}: {problem}; the file is corrupt, so download or write it again")


def validate_shape(name: str, row_count: int, dim: int) -> None:
    """Reject a header that exceeds the limits, before any memory is allocated for it."""
    if not (0 <= row_count <= MAX_ROWS and 1 <= dim <= MAX_DIM):
        limits = f"the limits are {MAX_ROWS:,} rows and 1 to {MAX_DIM:,} dimensions"
        shape = f"{row_count:,} rows of {dim:,} dimensions"
        raise create_corruption_error(name, f"the header declares {shape}, and {limits}")


def validate_ngrams(name: str, minn: int, maxn: int, hashes: int) -> None:
    """Reject n-gram parameters that exceed the limits."""
    if not (0 <= minn <= MAX_NGRAM and 0 <= maxn <= MAX_NGRAM and 0 <= hashes <= MAX_HASHES):
        problem = f"the header declares n-grams of length {minn} to {maxn} with {hashes} hashes"
        raise create_corruption_error(name, problem)


def decode_keys(name: str, keys: Sequence[bytes]) -> list[str]:
    """Decode keys as UTF-8. Invalid bytes become escapes, and a warning counts such keys."""
    try:
        return [key.decode() for key in keys]
    except UnicodeDecodeError:
        words = [key.decode(errors="backslashreplace") for key in keys]
    invalid = [word for word, key in zip(words, keys, strict=True) if word.encode() != key]
    emit_warning(f"{name}: {len(invalid):,} of its keys are not valid UTF-8, such as {invalid[0]}")
    return words
