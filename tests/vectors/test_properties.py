import re
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import corpuskit as ck
from corpuskit.vectors.subwords import Subwords

NUMBERS = st.floats(width=32, allow_nan=False, allow_infinity=False)
KEYS = st.text(st.sampled_from("a1 .e-\t\r\n\0_") | st.characters(codec="utf-8"), max_size=5)
REPLACEMENTS = st.binary(max_size=4) | st.sampled_from(
    [b"\xff" * 4, b"\xff\xff\xff\x7f", b" ", b"\n", b"9" * 9]
)
# Every rejection states its cause and then a remedy. No alternative matches the file's path.
DIAGNOSIS = re.compile(
    r"the file is corrupt|is not a vector file|contains no vectors|is a pickle|is UTF-16"
    r"|CR line endings|is a \.bin of version|is a quantized model|has no array|has dtype"
    r"|(line|row) \d+: "
)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@pytest.mark.parametrize("suffix", ["vec", "w2v", "npz"])
@settings(max_examples=200)
@given(words=st.lists(KEYS, min_size=1, max_size=3, unique=True), data=st.data())
def test_saved_vectors_round_trip_exactly(directory, suffix, words, data):
    matrix = data.draw(
        arrays(np.float32, (len(words), data.draw(st.integers(1, 3))), elements=NUMBERS)
    )
    try:
        ck.Vectors(words, matrix).save(directory / f"v.{suffix}")
    except ck.InputError as error:
        assert "cannot be represented" in str(error)
        return
    loaded = ck.load_vectors(directory / f"v.{suffix}")
    assert (loaded.words, loaded.matrix.tobytes()) == (words, matrix.tobytes())


@pytest.fixture(scope="module", params=["vec", "w2v", "npz", "bin", "floret", "vec.gz"])
def valid_content(request, directory):
    subwords = Subwords(np.arange(8, dtype=np.float32).reshape(4, 2) / 7, 2, 3, 2)
    vectors = ck.Vectors(["a", "çay"], subwords.embed([b"a", "çay".encode()]), subwords=subwords)
    vectors.save(directory / f"valid.{request.param}")
    return (directory / f"valid.{request.param}").read_bytes()


@settings(max_examples=300)
@given(data=st.data())
def test_corrupt_file_raises_or_loads_finite_vectors(directory, valid_content, data):
    content = bytearray(valid_content)
    for _ in range(data.draw(st.integers(1, 3))):
        offset, replacement = data.draw(st.integers(0, len(content))), data.draw(REPLACEMENTS)
        length = data.draw(st.sampled_from([len(replacement), len(replacement), 0, 9999]))
        content[offset : offset + length] = replacement
    (path := directory / "input").unlink(missing_ok=True)
    path.write_bytes(content)
    try:
        with warnings.catch_warnings(action="ignore", category=ck.CorpuskitWarning):
            vectors = ck.load_vectors(path)
    except ck.InputError as error:
        assert str(error).startswith(str(path))
        message = str(error).removeprefix(str(path))
        assert DIAGNOSIS.search(message) and "; " in message and "\n" not in message
        return
    assert len(set(vectors.words)) == len(vectors.matrix)
    assert np.isfinite(vectors.matrix).all()
