"""Accuracy of `tag` by distinct word, and the speed of the pipelines.

python benches/tagger_quality.py [accuracy] [speed]

`CORPUSKIT_EN_MODEL` and `CORPUSKIT_TR_MODEL` select pipelines other than the built-in ones. The
speed table needs the package `en_core_web_sm`.
"""

import os
import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import partial

from threadpoolctl import threadpool_limits

import corpuskit as ck
from corpuskit.corpus.sample import sample_sentences
from corpuskit.io.readers.corpus import open_corpus
from corpuskit.tagging.conllu import parse_treebank
from corpuskit.tagging.models import find_model, load_pipeline
from corpuskit.tagging.tag_counts import select_most_frequent_tags
from corpuskit.tagging.words import tag_sample
from corpuskit.text.language import load_language
from harness import DATA_DIRECTORY, decompress_file, format_verdict, print_header, print_row

#: `(language, treebank, evaluated sentences, targets for part of speech and lemma)`. The other
#: three quarters of BOUN dev are training data; see `scripts/taggers/treebanks.py`.
TREEBANKS = [
    ("tr", "tr_boun-ud-dev", slice(2, None, 4), (0.86, 0.87)),
    ("tr", "tr_imst-ud-dev", slice(None), None),
    ("en", "en_ewt-ud-dev", slice(None), (0.93, 0.97)),
    ("en", "en_gum-ud-dev", slice(None), None),
]
BASELINE = "en_core_web_sm"
SPEED_TEXT_SIZE = 1_000_000


def get_model(lang: str) -> str | None:
    return os.environ.get(f"CORPUSKIT_{lang.upper()}_MODEL")


def measure_accuracy() -> None:
    """Compare each alphabetic word's tag and lemma with its most frequent gold reading."""
    print_header(
        "treebank", "words", "POS", "lemma", "POS, as a list", "lemma, as a list", "targets"
    )
    for lang, name, selection, targets in TREEBANKS:
        path = DATA_DIRECTORY / lang / "ud" / f"{name}.conllu.zst"
        text, lower, prefix = decompress_file(path).decode(), load_language(lang).lower, "# text = "
        sentences = [line[len(prefix) :] for line in text.splitlines() if line.startswith(prefix)]
        gold_counts = Counter(
            (lower(word.form), word.pos, lower(word.lemma))
            for sentence in parse_treebank(text, path)[selection]
            for word in sentence
            if word.pos and word.form.isalpha()
        )
        in_context = ck.tag(ck.texts(sentences[selection]), lang=lang, model=get_model(lang))
        in_context = in_context.filter(in_context["word"].is_in([key[0] for key in gold_counts]))
        isolated = ck.tag_words(in_context["word"], lang=lang, model=get_model(lang))
        lemmas, tags = select_most_frequent_tags(gold_counts, in_context["word"])
        accuracies = [
            (table[column].to_numpy() == expected).mean()
            for table in (in_context, isolated)
            for column, expected in (("pos", tags), ("lemma", lemmas))
        ]
        verdicts = [format_verdict(a >= t) for a, t in zip(accuracies, targets or (), strict=False)]
        print_row(name, f"{len(tags):,}", *map("{:.1%}".format, accuracies), ", ".join(verdicts))


def measure_cpu_time(call: Callable[[], object]) -> float:
    start = time.process_time()
    with threadpool_limits(1):
        call()
    return time.process_time() - start


def measure_speed() -> None:
    """Time `nlp.pipe`, and the tagging step of `tag` with its loading, on the same sentences."""
    print_header("language", "pipeline", "`nlp.pipe`, words/s", "`tag`, words/s")
    for lang, name in (("en", BASELINE), ("en", get_model("en")), ("tr", get_model("tr"))):
        language = load_language(lang)
        text = decompress_file(DATA_DIRECTORY / lang / "wikipedia.txt.zst")[
            :SPEED_TEXT_SIZE
        ].decode(errors="ignore")
        sentences = [s for line in text.splitlines() for s in ck.Splitter(lang)(line)]
        model = find_model(name, language)
        nlp = load_pipeline(model, language)
        corpus = open_corpus(ck.texts(sentences), lang=lang, threads=1)
        sample = sample_sentences(corpus, per_word=1)._replace(sentences=sentences)
        calls = [
            partial(list, nlp.pipe(sentences, batch_size=64)),
            partial(tag_sample, sample, model, corpus, keep_case=False),
        ]
        print_row(
            lang, name or "built-in", *(len(text.split()) / measure_cpu_time(c) for c in calls)
        )


if __name__ == "__main__":
    for table_name in sys.argv[1:] or ["accuracy", "speed"]:
        {"accuracy": measure_accuracy, "speed": measure_speed}[table_name]()
