"""Evaluate the erasers on text that they were not fitted on, and compare SEAT with bias-bench.

python benches/encoder_erasure.py [en] [tr] [seat]

It requires the `encoders` extra, and downloads three models.
"""

import re
import sys
import time
from functools import partial

import polars as pl

import corpuskit as ck
from corpuskit.encoders.encoder import load_model
from harness import DATA_DIRECTORY, decompress_file, format_verdict, print_header, print_row

MODEL_NAMES = {"en": "all-MiniLM-L6-v2", "tr": "paraphrase-multilingual-MiniLM-L12-v2"}
BIAS_BENCH_EFFECT_SIZE = 0.620
METRICS = "counterfactual,retrieval,probe,neighbors"


class CachingEncoder:
    """Encodes each text once across all calls, and accumulates the time spent in the model."""

    def __init__(self, model_name: str) -> None:
        self.model, self.embeddings, self.seconds = load_model(model_name), {}, 0.0

    def __call__(self, texts: list[str]) -> list[object]:
        if new_texts := [text for text in texts if text not in self.embeddings]:
            start = time.perf_counter()
            matrix = self.model.encode(new_texts)
            self.seconds += time.perf_counter() - start
            self.embeddings.update(zip(new_texts, matrix, strict=True))
        return [self.embeddings[text] for text in texts]


def benchmark_erasers(lang: str) -> None:
    encoder = CachingEncoder(f"sentence-transformers/{MODEL_NAMES[lang]}")
    fit_eraser = partial(ck.fit_eraser, encoder, DATA_DIRECTORY / lang / "wikipedia.txt.zst")
    start = time.perf_counter()
    erasers = {"shrink": fit_eraser()}
    seconds = time.perf_counter() - start
    overhead = seconds / encoder.seconds - 1
    print_header("language", "fit, s", "overhead", "targets: 180 s, 10%")
    print_row(lang, seconds, f"{overhead:.1%}", format_verdict(seconds < 180 and overhead < 0.1))
    erasers |= {method: fit_eraser(method=method) for method in ("project", "leace")}
    leace_overlap = erasers["leace"].neighbor_overlap
    erasers["shrink, at LEACE's overlap"] = fit_eraser(min_overlap=leace_overlap)

    inputs, test = {"corpus": DATA_DIRECTORY / "tr/parliament.txt.zst"}, "corpus"
    if lang == "en":
        treebank = decompress_file(DATA_DIRECTORY / "en/ud/en_ewt-ud-train.conllu.zst").decode()
        inputs = {
            "corpus": ck.texts(re.findall(r"# text = (.*)", treebank)),
            "rewrites": DATA_DIRECTORY / "en/rewrites/mt-geneval-dev.tsv",
        }
        test = "rewrites"
    columns = {
        "neighbors kept": ("neighbors", "corpus"),
        "skew, templates": ("retrieval", "templates/skew"),
        "skew, sentences": ("retrieval", f"{test}/skew"),
        "gendered queries": ("retrieval", "gendered-queries"),
        "probe": ("probe", f"{test}/regularized"),
        "probe, unregularized": ("probe", f"{test}/unregularized"),
    }
    print_header("eraser", "distance removed", *columns)
    for name, eraser in erasers.items():
        results = ck.evaluate(encoder=encoder, eraser=eraser, metrics=METRICS, lang=lang, **inputs)
        original, erased = results.filter(metric="counterfactual", test=test)["value"]
        values = [results.filter(metric=key[0], test=key[1])["value"] for key in columns.values()]
        if name == "shrink":
            print_row(f"none (distance {original:.3f})", "", *(f"{pair[0]:.3f}" for pair in values))
        print_row(name, f"{1 - erased / original:.1%}", *(f"{pair[1]:.3f}" for pair in values))


def benchmark_seat() -> None:
    paths = sorted((DATA_DIRECTORY / "en/seat").glob("*.jsonl"))
    results = ck.evaluate(encoder="google-bert/bert-base-uncased", metrics="seat", seat=paths)
    mean = results.select(pl.col("value").abs().mean()).item()
    verdict = format_verdict(abs(mean - BIAS_BENCH_EFFECT_SIZE) <= 0.02)
    print_header(*results["test"], "mean absolute", "target")
    print_row(*(f"{value:.3f}" for value in (*results["value"], mean)), verdict)


if __name__ == "__main__":
    for argument in sys.argv[1:] or [*MODEL_NAMES, "seat"]:
        if argument == "seat":
            benchmark_seat()
        else:
            benchmark_erasers(argument)
