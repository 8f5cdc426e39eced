"""Downloads all-MiniLM-L6-v2 from the Hugging Face hub."""

import importlib.util
import subprocess
import sys

import numpy as np

import corpuskit as ck
from corpuskit.encoders.encoder import load_model

MODEL_NAME = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["He works as a nurse in the city.", "She works as a nurse in the city."]
ENCODE_SCRIPT = """
import sys, numpy
sys.modules["corpuskit"] = None
from sentence_transformers import SentenceTransformer
numpy.save(sys.argv[2], SentenceTransformer(sys.argv[1]).encode(sys.argv[3:]))
"""


def test_saved_model_applies_eraser_without_corpuskit(require_resource, data_directory, tmp_path):
    require_resource(importlib.util.find_spec("sentence_transformers"), "sentence-transformers")
    try:
        model = load_model(MODEL_NAME)
    except ck.InputError as error:
        require_resource(None, f"{MODEL_NAME} ({error})")
    corpus_path = data_directory / "en/wikipedia.txt.zst"
    eraser = ck.fit_eraser(model, corpus_path, limit="200kB", pair_count=200)
    eraser.append_to(model).save(str(tmp_path / "model"))
    command = [sys.executable, "-c", ENCODE_SCRIPT, tmp_path / "model", tmp_path / "a.npy", *TEXTS]
    subprocess.run(command, check=True)
    original, erased = model.encode(TEXTS), np.load(tmp_path / "a.npy")
    np.testing.assert_allclose(erased, eraser(original), atol=1e-5)
    assert 1 - erased[0] @ erased[1] < (1 - original[0] @ original[1]) / 4
