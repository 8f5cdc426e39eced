"""Reads the training treebanks, and converts the Turkish ones towards BOUN's conventions."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import spacy
from analysis import Analyzer
from data_files import read_compressed_text, read_compressed_treebank

from corpuskit.tagging.conllu import Word, merge_multiword_tokens
from corpuskit.text.language import Language

#: Treebanks in one domain share their annotation conventions. Domain 0 is the target.
DOMAIN_COUNT = 5
_TURKISH_DOMAINS = {
    1: ["kenet-ud-dev", "kenet-extra", "framenet-ud-train", "framenet-ud-dev", "framenet-extra"],
    2: ["penn-ud-dev", "penn-extra"],
    3: ["gb-extra"],
}
_WEB_DOMAIN = 4
_WEB_TAGS = {"CONJ": "CCONJ", "PRT": "", "ONOM": "", "AFFIX": "", "X": ""}


class Token(NamedTuple):
    """A token whose `pos` or `lemma` is empty where it is unknown."""

    form: str
    pos: str
    lemma: str


class Sentence(NamedTuple):
    """An annotated sentence and the domain of its treebank."""

    tokens: list[Token]
    domain: int


def is_held_out(sentence_index: int) -> bool:
    """Return whether this sentence of BOUN dev is reserved for `benches/tagger_quality.py`."""
    return sentence_index % 4 == 2


def convert_sentences(
    sentences: list[list[Word]], language: Language, domain: int = 0
) -> list[Sentence]:
    """Join the multiword tokens that spaCy does not split, and lowercase the lemmas."""
    nlp = spacy.blank(language.code)
    return [
        Sentence(
            [
                Token(word.form, word.pos, language.lower(word.lemma))
                for word in merge_multiword_tokens(sentence, nlp)
            ],
            domain,
        )
        for sentence in sentences
    ]


def read_english(data_directory: Path, language: Language) -> list[Sentence]:
    """Return the training split of EWT."""
    path = data_directory / "en/ud/en_ewt-ud-train.conllu.zst"
    return convert_sentences(read_compressed_treebank(path), language)


def read_turkish(data_directory: Path, language: Language, analyzer: Analyzer) -> list[Sentence]:
    """Return BOUN dev without its held-out part, followed by the other treebanks."""
    boun = read_compressed_treebank(data_directory / "tr/ud/tr_boun-ud-dev.conllu.zst")
    sentences = convert_sentences([s for i, s in enumerate(boun) if not is_held_out(i)], language)
    for domain, names in _TURKISH_DOMAINS.items():
        for name in names:
            treebank = read_compressed_treebank(data_directory / f"tr/ud/tr_{name}.conllu.zst")
            for tokens, _ in convert_sentences(treebank, language):
                tokens = [_convert_tag(token, language, analyzer) for token in tokens]
                sentences.append(Sentence(tokens, domain))
    path = data_directory / "tr/lexicons/web-treebank.conllu.zst"
    return [*sentences, *_read_web_treebank(path, language)]


def _convert_tag(token: Token, language: Language, analyzer: Analyzer) -> Token:
    """Tag participles and converbs `VERB`, and drop the tag of a nominal predicate."""
    candidates = analyzer.list_candidates(language.lower(token.form))
    readings = {c.is_verbal for c in candidates if c.lemma == token.lemma and c.category != "?"}
    if readings == {True} and token.pos in ("NOUN", "ADJ", "ADV"):
        return token._replace(pos="VERB")
    if readings == {False} and token.pos == "VERB":
        return token._replace(pos="")
    return token


def _read_web_treebank(path: Path, language: Language) -> Iterator[Sentence]:
    """Read the Turkish Web Treebank, which splits each word at its derivational suffixes."""
    for block in read_compressed_text(path).strip().split("\n\n"):
        tokens, segments = [], []
        for line in block.splitlines():
            if line.startswith("#"):
                continue
            segments.append(line.split("\t"))
            _, _, _, pos, fine_tag, features, _, relation, *_ = segments[-1]
            if relation == "ig":
                continue
            if "Proper=True" in features:
                pos = "PROPN"
            elif any(segment[4] == "VB" for segment in segments):
                pos = "VERB"
            elif fine_tag == "NOMP":
                pos = ""
            form = "".join(segment[1] for segment in segments)
            tokens.append(Token(form, _WEB_TAGS.get(pos, pos), language.lower(segments[0][2])))
            segments = []
        yield Sentence(tokens, _WEB_DOMAIN)
