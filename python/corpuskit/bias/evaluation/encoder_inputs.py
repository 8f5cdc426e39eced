"""Loads the encoder and the sentences that `evaluate` tests it on."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from corpuskit.bias.debiasing.eraser_fit import NEUTRAL_COUNT
from corpuskit.bias.evaluation.metrics.sentences import SentenceContext
from corpuskit.bias.wordlists.definitions import WeatTest, Words, load_professions
from corpuskit.bias.wordlists.encoder_vectors import select_encoder_language
from corpuskit.encoders.encoder import Encoder, EncoderLike
from corpuskit.encoders.eraser import EraserLike, load_eraser
from corpuskit.encoders.sentences import read_rewrites, sample_sentences
from corpuskit.encoders.templates import Templates
from corpuskit.errors import InputError, validate_option
from corpuskit.io.readers.corpus import Source, open_corpus
from corpuskit.io.readers.options import CorpusOptions
from corpuskit.storage.paths import StrPath, decode_path
from corpuskit.text.language import LanguageLike, detect_language, load_language

_CORPUS_PAIR_COUNT = 1000
#: Added to `seed`, so that the sample differs from that of `fit_eraser` with the same seed.
_SEED_OFFSET = 2**32
_SEAT_KEYS = ("targ1", "targ2", "attr1", "attr2")


def read_seat(path: StrPath) -> WeatTest:
    """Read a test in the format of May et al. 2019: one JSON object with four example lists."""
    try:
        seat_json = json.loads(Path(path).read_bytes())
        example_lists = [seat_json[key]["examples"] for key in _SEAT_KEYS]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path}: expected a JSON object with the keys {', '.join(_SEAT_KEYS)}, "
            f"each with a list of examples ({type(error).__name__}: {error!s:.80})"
        ) from None
    for key, examples in zip(_SEAT_KEYS, example_lists, strict=True):
        if not (isinstance(examples, list) and all(isinstance(text, str) for text in examples)):
            raise InputError(f"{path}: the examples of {key} must be a list of strings")
    return WeatTest(decode_path(Path(path).stem), example_lists[:2], example_lists[2:])


@dataclass(frozen=True, kw_only=True)
class EncoderInputs:
    """The keywords of `evaluate` that apply only to an encoder."""

    eraser: EraserLike | None
    corpus: "Source | None"
    rewrites: StrPath | None
    seat: StrPath | WeatTest | Iterable[StrPath | WeatTest]
    options: CorpusOptions

    def validate_use(self, has_encoder: bool) -> None:
        """Reject a keyword that would have no effect."""
        for parameter in self.options:
            if parameter not in CorpusOptions.__annotations__:
                raise TypeError(f"unexpected keyword argument {parameter!r}")
            validate_option(
                self.corpus is not None, "{0} requires {1}", parameters=(parameter, "corpus")
            )
        encoder_arguments = {
            "eraser": self.eraser,
            "corpus": self.corpus,
            "rewrites": self.rewrites,
        }
        for parameter, value in (*encoder_arguments.items(), ("seat", self.seat or None)):
            validate_option(
                has_encoder or value is None, "{0} requires {1}", parameters=(parameter, "encoder")
            )

    def create_contexts(
        self, encoder: EncoderLike, lang: LanguageLike | None, queries: Words | None, seed: int
    ) -> Iterator[tuple[str, SentenceContext]]:
        """Yield the encoder's name and context, then those of the encoder with the eraser."""
        eraser = None if self.eraser is None else load_eraser(self.eraser)
        seat = [self.seat] if isinstance(self.seat, str | os.PathLike | WeatTest) else self.seat
        seat_tests = [test if isinstance(test, WeatTest) else read_seat(test) for test in seat]
        custom_pairs = {}
        neutral_sentences: Sequence[str] = ()
        if self.corpus is not None:
            corpus = open_corpus(self.corpus, lang=lang, **self.options)
            lang = corpus.language
            custom_pairs["corpus"], neutral_sentences = sample_sentences(
                corpus, _CORPUS_PAIR_COUNT, NEUTRAL_COUNT, seed + _SEED_OFFSET
            )
        if self.rewrites is not None:
            custom_pairs["rewrites"] = rewrite_pairs = read_rewrites(self.rewrites)
            lang = lang or detect_language(" ".join(rewrite_pairs.male).lower().split())
        language = load_language(lang) if lang else select_encoder_language()
        templates = Templates.load(language)
        loaded_encoder = Encoder.load(encoder)
        if eraser is not None:
            eraser.validate_encoder(loaded_encoder)
        context = SentenceContext(
            encode=loaded_encoder.encode_texts,
            encode_original=loaded_encoder.encode_texts,
            language=language,
            templates=templates,
            professions=list(queries or load_professions(language)),
            custom_pairs=custom_pairs,
            neutral_sentences=neutral_sentences,
            seat_tests=seat_tests,
            seed=seed,
        )
        yield loaded_encoder.name, context
        if eraser is not None:
            yield (
                loaded_encoder.name,
                replace(context, encode=lambda texts: eraser(context.encode(texts))),
            )
