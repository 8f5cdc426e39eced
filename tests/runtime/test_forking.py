"""A forked worker returns a result or raises; it never deadlocks."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="fork is Linux's start method")

SCRIPT = """
import multiprocessing
import corpuskit as ck
from corpuskit.text.language import load_language

vectors = ck.load_vectors(load_language("en").path("sample/vectors.npz"))
calls = {
    "count_vocab": lambda: ck.count_vocab(ck.texts(["She left."]), lang="en"),
    "gender_score": lambda: ck.gender_score(vectors),
    "weat": lambda: ck.weat(vectors),
    "nearest": lambda: vectors.nearest("nurse"),
    "debias": lambda: ck.debias(vectors),
}

def call_function(name):
    return len(calls[name]())

def call_in_worker(name):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            pool.apply_async(call_function, [name]).get(timeout=60)
            print(name, "result")
        except ck.CorpuskitError as error:
            print(name, "spawn" if '"spawn"' in str(error) else error)

ck.gender_score  # Imports Polars, and starts none of its thread pools.
call_in_worker("count_vocab")
call_function("count_vocab")
for name in calls:
    call_in_worker(name)
"""


def test_forked_worker_returns_or_recommends_spawn():
    result = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert result.stdout.splitlines() == [
        "count_vocab result",
        *(f"{name} spawn" for name in ("count_vocab", "gender_score", "weat", "nearest")),
        "debias result",
    ], result.stderr
