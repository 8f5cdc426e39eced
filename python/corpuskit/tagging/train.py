"""Trains a spaCy pipeline for parts of speech, morphology and lemmas on a treebank."""

from __future__ import annotations

import random
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from corpuskit.errors import InputError, OptionError, validate_option
from corpuskit.runtime.progress import log_info, show_progress
from corpuskit.storage.atomic import write_atomically
from corpuskit.storage.paths import StrPath, list_paths
from corpuskit.tagging.config import TaggerTrainingConfig
from corpuskit.tagging.conllu import Word, create_examples, read_treebank
from corpuskit.tagging.lemmas import LEMMA_TABLE_FILE, correct_lemmas, read_lemmas
from corpuskit.tagging.lexicon import (
    add_lemmatizer,
    attach_tag_vectors,
    read_lexicon,
    rewrite_saved_vocabulary,
)
from corpuskit.tagging.lexicon_training import add_trained_tagger
from corpuskit.text.language import Language, LanguageLike, detect_language, load_language

if TYPE_CHECKING:
    from spacy.language import Language as Pipeline
    from spacy.training import Example

    from corpuskit.vectors.table import Vectors

Treebanks = StrPath | Sequence[StrPath]

_WIDTH = 96
_BATCH_WORD_COUNT = 500
_DROPOUT = 0.15
_LEARNING_RATE = 0.003
#: Maps each output column to spaCy's metric name.
_SCORE_KEYS = {
    "pos": "pos_acc",
    "morphology": "morph_acc",
    "lemma": "lemma_acc",
    "uas": "dep_uas",
    "las": "dep_las",
}


def train_tagger(
    train: Treebanks,
    output: StrPath,
    *,
    dev: Treebanks,
    lang: LanguageLike | None = None,
    vectors: StrPath | Vectors | None = None,
    parser: bool = False,
    lemmas: StrPath | None = None,
    lexicon: StrPath | None = None,
    epochs: int = TaggerTrainingConfig.epochs,
    seed: int = TaggerTrainingConfig.seed,
) -> pl.DataFrame:
    """Train a tagger on CoNLL-U files and save it as a directory that `spacy.load` opens.

    Args:
        train: The training treebanks.
        output: The output directory. An existing pipeline there is replaced.
        dev: The evaluation treebanks. They are not used in training.
        lang: The language; by default detected from the treebank.
        vectors: Word vectors to use as features. A second pipeline is trained without them, as a
            baseline. spaCy's lookup is case-sensitive, so train them with `keep_case`.
        parser: Also train a dependency parser.
        lemmas: A table of words and their lemmas, which overrides the pipeline's predictions in
            `tag`: a list of two columns, or a JSON object as in `spacy-lookups-data`.
        lexicon: A table `word lemma pos count`, with a row for each analysis of a word. The
            pipeline then stores it, derives its lemmas from it, and has a smaller, faster network
            that predicts no morphological features. Excludes `vectors`, `parser` and `lemmas`.
        epochs: The number of passes over the training data.
        seed: The random seed for the initial weights and the order of the sentences.

    Returns:
        One row per pipeline: `vectors`, then the accuracies `pos morphology lemma`, and with
        `parser` also `uas las`. With `lemmas`, `lemma_with_table` follows. With `lexicon`,
        there is no `morphology`.
    """
    config = TaggerTrainingConfig(epochs=epochs, seed=seed)
    train_paths, dev_paths = (list(map(Path, list_paths(paths))) for paths in (train, dev))
    output = Path(output)
    template = "{0} and {1} must each contain at least one treebank"
    validate_option(bool(train_paths and dev_paths), template, parameters=("train", "dev"))
    for name, value in (("vectors", vectors), ("parser", parser or None), ("lemmas", lemmas)):
        if lexicon is not None and value is not None:
            raise OptionError("{0} cannot be combined with {1}", parameters=("lexicon", name))
    _validate_output_directory(output)
    train_sentences = [sentence for path in train_paths for sentence in read_treebank(path)]
    dev_sentences = [sentence for path in dev_paths for sentence in read_treebank(path)]
    _validate_annotation(train_sentences, parser)
    forms = [word.form for sentence in train_sentences[:2000] for word in sentence]
    language = detect_language(forms) if lang is None else load_language(lang)

    lemma_table = None if lemmas is None else read_lemmas(Path(lemmas), language)
    lexicon_table = None if lexicon is None else read_lexicon(Path(lexicon))
    vector_variants: list[Vectors | None] = [None]
    if vectors is not None:
        from corpuskit.vectors.files import load_vectors

        vector_variants.append(load_vectors(vectors))
    rows = []
    extra_paths = [path for path in (vectors, lemmas, lexicon) if isinstance(path, str | Path)]
    inputs = [*train_paths, *dev_paths, *extra_paths]
    with write_atomically(output, inputs=inputs) as directory:
        for static_vectors in vector_variants:
            nlp = _create_blank_pipeline(language, config.seed)
            if lexicon_table is None:
                _add_components(nlp, static_vectors, parser)
                _train_components(nlp, train_sentences, language, config)
            else:
                attach_tag_vectors(nlp, lexicon_table, language)
                add_trained_tagger(nlp, train_sentences, config.epochs, config.seed)
                add_lemmatizer(nlp, lexicon_table)
            examples = create_examples(dev_sentences, nlp, language.lower)
            metrics = nlp.evaluate(examples)
            if lexicon_table is not None:
                del metrics["morph_acc"]
                metrics["lemma_acc"] = _compute_lemma_accuracy(nlp, examples, language)
            scores = {column: metrics[key] for column, key in _SCORE_KEYS.items() if key in metrics}
            rows.append({"vectors": "without" if static_vectors is None else "with", **scores})
            if lemma_table is not None:
                rows[-1]["lemma_with_table"] = _compute_lemma_accuracy(
                    nlp, examples, language, lemma_table
                )
        treebank_names = ", ".join(path.name for path in train_paths)
        nlp.meta |= {
            "name": "corpuskit_tagger",
            "description": f"Trained by corpuskit on {treebank_names}.",
            "performance": {_SCORE_KEYS[column]: value for column, value in scores.items()},
        }
        nlp.to_disk(directory)
        if lexicon_table is not None:
            rewrite_saved_vocabulary(nlp, directory)
        if lemma_table is not None:
            lemma_table.write_parquet(directory / LEMMA_TABLE_FILE)
    log_info(f"Saved the tagger in {output}")
    return pl.DataFrame(rows)


def _validate_output_directory(output: Path) -> None:
    """Saving replaces the directory, so it must contain only the files of a pipeline."""
    if not output.exists():
        return
    expected_names = {"config.cfg", "meta.json", "tokenizer", "vocab", LEMMA_TABLE_FILE}
    expected_names |= {"tok2vec", "morphologizer", "trainable_lemmatizer", "lemmatizer", "parser"}
    if not output.is_dir() or not {entry.name for entry in output.iterdir()} <= expected_names:
        raise InputError(f"output {output} exists and is not a tagger; choose a new directory")


def _validate_annotation(sentences: list[list[Word]], has_parser: bool) -> None:
    words = [word for sentence in sentences for word in sentence]
    if not any(word.pos for word in words) or not any(word.lemma for word in words):
        raise InputError("the treebank lacks UPOS tags or lemmas; both are required")
    if has_parser and not any(word.head for word in words):
        raise InputError("the treebank has no dependency heads; omit {0}", parameters=("parser",))


def _create_blank_pipeline(language: Language, seed: int) -> Pipeline:
    import spacy
    from thinc.api import fix_random_seed

    fix_random_seed(seed)
    try:
        return spacy.blank(language.code)
    except ImportError:  # spaCy has no rules for this language
        return spacy.blank("xx")


def _add_components(nlp: Pipeline, vectors: Vectors | None, has_parser: bool) -> None:
    if vectors is not None:
        from corpuskit.vectors.formats.spacy_pipeline import attach_vectors

        attach_vectors(nlp, vectors)
    # Two layers, not spaCy's default four: small treebanks cannot train more, and it is faster.
    encoder_config = {
        "@architectures": "spacy.Tok2Vec.v2",
        "embed": {
            "@architectures": "spacy.MultiHashEmbed.v2",
            "width": _WIDTH,
            "attrs": ["NORM", "PREFIX", "SUFFIX", "SHAPE"],
            "rows": [5000, 1000, 2500, 2500],
            "include_static_vectors": vectors is not None,
        },
        "encode": {
            "@architectures": "spacy.MaxoutWindowEncoder.v2",
            "width": _WIDTH,
            "depth": 2,
            "window_size": 1,
            "maxout_pieces": 3,
        },
    }
    listener_config = {"@architectures": "spacy.Tok2VecListener.v1", "width": _WIDTH}
    head_config = {"model": {"@architectures": "spacy.Tagger.v2", "tok2vec": listener_config}}
    nlp.add_pipe("tok2vec", config={"model": encoder_config})
    nlp.add_pipe("morphologizer", config=head_config)
    # The most probable edit often does not apply to an unseen word; one of the top 15 usually does.
    nlp.add_pipe("trainable_lemmatizer", config={**head_config, "top_k": 15, "min_tree_freq": 2})
    if has_parser:
        parser_config = {
            "@architectures": "spacy.TransitionBasedParser.v2",
            "state_type": "parser",
            "extra_state_tokens": False,
            "hidden_width": 64,
            "maxout_pieces": 2,
            "use_upper": True,
            "tok2vec": listener_config,
        }
        nlp.add_pipe("parser", config={"model": parser_config})


def _train_components(
    nlp: Pipeline, sentences: list[list[Word]], language: Language, config: TaggerTrainingConfig
) -> None:
    """Train `nlp` in place, then set its weights to their running average."""
    from spacy.training.batchers import minibatch_by_words
    from thinc.api import Adam

    examples = create_examples(sentences, nlp, language.lower)
    try:
        nlp.initialize(lambda: examples)
    except ValueError as error:
        reason = str(error).partition("\n")[0][:160]
        raise InputError(
            f"spaCy cannot initialize from the treebank ({reason}); it may be too small"
        ) from error
    optimizer = Adam(_LEARNING_RATE, use_averages=True)
    rng, completed_count = random.Random(config.seed), 0
    with show_progress("Training the tagger", config.epochs * len(examples)) as update_progress:
        for _ in range(config.epochs):
            rng.shuffle(examples)
            for batch in minibatch_by_words(examples, size=_BATCH_WORD_COUNT):
                nlp.update(batch, drop=_DROPOUT, sgd=optimizer)
                update_progress(completed_count := completed_count + len(batch))
    with nlp.use_params(optimizer.averages):
        averaged_weights = nlp.to_bytes(exclude=["vocab", "tokenizer"])
    nlp.from_bytes(averaged_weights, exclude=["vocab", "tokenizer"])


def _compute_lemma_accuracy(
    nlp: Pipeline,
    examples: list[Example],
    language: Language,
    lemma_table: pl.DataFrame | None = None,
) -> float:
    """Return the case-insensitive lemma accuracy, after the corrections of `lemma_table`."""
    rows = []
    docs = nlp.pipe(example.text for example in examples)
    for example, doc in zip(examples, docs, strict=True):
        for token, gold_lemma in zip(
            doc, example.get_aligned("LEMMA", as_string=True), strict=True
        ):
            if gold_lemma:
                lemmas = language.lower(token.lemma_), language.lower(gold_lemma)
                rows.append((token.text, token.pos_, *lemmas))
    schema = dict.fromkeys(("word", "pos", "lemma", "gold"), pl.String)
    predictions = pl.DataFrame(rows, schema, orient="row")
    if lemma_table is not None:
        predictions = correct_lemmas(predictions, lemma_table.lazy(), language)
    gold_count = sum(bool(token.lemma) for example in examples for token in example.reference)
    return int((predictions["lemma"] == predictions["gold"]).sum()) / max(gold_count, 1)
