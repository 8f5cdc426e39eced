"""Runs WEFE for `bias_baselines.py`, in an environment where WEFE is installed.

Reads `job.json` and `vectors.npz` from a directory, and writes `wefe.json` and `wefe.npz` to it.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from wefe import metrics
from wefe.debias.double_hard_debias import DoubleHardDebias
from wefe.debias.half_sibling_regression import HalfSiblingRegression
from wefe.debias.hard_debias import HardDebias
from wefe.debias.multiclass_hard_debias import MulticlassHardDebias
from wefe.query import Query
from wefe.word_embedding_model import WordEmbeddingModel

directory = Path(sys.argv[1])
job = json.loads((directory / "job.json").read_text())
arrays = np.load(directory / "vectors.npz")
keyed_vectors = KeyedVectors(arrays["vectors"].shape[1])
keyed_vectors.add_vectors(arrays["words"].tolist(), arrays["vectors"])
model = WordEmbeddingModel(keyed_vectors, "vectors")
pairs, specific_words, triples = job["pairs"], job["specific"], job["triples"]
groups = [list(group) for group in zip(*pairs, strict=True)]

values, seconds, matrices = {}, {}, {}
association = Query(job["targets"], job["attributes"])
neutral = Query(groups, [job["professions"]])
start = time.perf_counter()
weat = metrics.WEAT().run_query(
    association, model, calculate_p_value=True, p_value_iterations=job["permutations"]
)
seconds["weat"] = time.perf_counter() - start
values["weat statistic"], values["weat"] = weat["weat"], weat["effect_size"]
for name in ("ECT", "RND", "MAC", "RIPA"):
    result = getattr(metrics, name)().run_query(neutral, model, normalize=name == "RND")
    values[name.lower()] = result["result"]
sentiment = Query(groups, job["sentiment"])
values["rnsb"] = metrics.RNSB().run_query(sentiment, model, holdout=False)["result"]

# WEFE's default, an incremental PCA, is slower and only approximates the components.
double_hard = DoubleHardDebias(incremental_pca=False)
methods = {
    "hard": lambda: (
        HardDebias().fit(model, pairs, job["equalize"]).transform(model, ignore=specific_words)
    ),
    "hard, three groups": lambda: (
        MulticlassHardDebias(pca_args={"n_components": 2})
        .fit(model, triples, triples)
        .transform(model, ignore=specific_words)
    ),
    "half-sibling": lambda: HalfSiblingRegression().fit(model, specific_words).transform(model),
    "double-hard": lambda: double_hard.fit(model, pairs, pairs[2]).transform(
        model, ignore=specific_words
    ),
}
for name, method in methods.items():
    start = time.perf_counter()
    matrices[name] = method().wv.vectors
    seconds[name] = time.perf_counter() - start

np.savez(directory / "wefe.npz", **matrices)
values = {name: float(value) for name, value in values.items()}
report = {"values": values, "seconds": seconds, "double-hard words": double_hard.target_words}
(directory / "wefe.json").write_text(json.dumps(report))
