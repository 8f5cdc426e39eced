"""Reads Universal Dependencies treebanks (CoNLL-U) as spaCy training examples."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELDS, parse_id_value, parse_int_value, parse_line

from corpuskit.errors import InputError
from corpuskit.storage.streams import read_decompressed_text

if TYPE_CHECKING:
    from spacy.language import Language as Pipeline
    from spacy.training import Example

UNIVERSAL_TAGS = frozenset(
    {"ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"}
    | {"PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"}
)
#: Only these fields are parsed; spaCy parses FEATS itself.
_FIELD_PARSERS = {
    "id": lambda fields, index: parse_id_value(fields[index]),
    "head": lambda fields, index: parse_int_value(fields[index]),
}


@dataclass(frozen=True)
class Word:
    """One line of a treebank. `first_id` and `last_id` differ for a multiword token."""

    first_id: int
    last_id: int
    form: str
    lemma: str
    pos: str
    morph: str
    head: int | None
    relation: str
    has_trailing_space: bool


def read_treebank(path: Path) -> list[list[Word]]:
    """Return the sentences of a CoNLL-U file. An error message names the invalid line."""
    return parse_treebank(read_decompressed_text(path), path)


def parse_treebank(text: str, path: Path) -> list[list[Word]]:
    """Return the sentences of the CoNLL-U `text`; error messages name `path`."""
    lines = io.StringIO(text, newline=None)
    sentences: list[list[Word]] = []
    sentence: list[Word] = []
    for line_number, line in enumerate([*lines, ""], 1):
        if line.startswith("#"):
            continue
        try:
            if line.strip():
                sentence.extend(_parse_word(line.strip()))
            elif sentence:
                _validate_sentence(sentence)
                sentences.append(sentence)
                sentence = []
        except (ValueError, ParseException) as error:
            raise InputError(f"{path}, line {line_number}: {error}; expected CoNLL-U") from error
    if not sentences:
        raise InputError(f"{path} has no sentences; expected a CoNLL-U file")
    return sentences


def _parse_word(line: str) -> Iterator[Word]:
    """Yield the word of `line`, unless it is an empty node of the enhanced graph."""
    if (field_count := line.count("\t") + 1) != len(DEFAULT_FIELDS):
        raise ValueError(f"expected {len(DEFAULT_FIELDS)} tab-separated fields, got {field_count}")
    fields = parse_line(line, DEFAULT_FIELDS, _FIELD_PARSERS).values()
    word_id, form, lemma, pos, _, morph, head, relation, _, misc = fields
    if word_id is None or (head or 0) < 0:
        raise ValueError("the ID and HEAD fields must be nonnegative integers")
    first_id, separator, last_id = word_id if isinstance(word_id, tuple) else (word_id, "", word_id)
    if separator == ".":
        return
    if not form:
        raise ValueError("the FORM field is empty")
    if pos != "_" and pos not in UNIVERSAL_TAGS:
        raise ValueError(f"{pos!r} is not a Universal part-of-speech tag")
    if morph != "_" and not all(feature.count("=") == 1 for feature in morph.split("|")):
        raise ValueError(f"{morph!r} is not a list of Feature=Value")
    yield Word(
        first_id=first_id,
        last_id=last_id,
        form=form,
        lemma="" if lemma == "_" else lemma,
        pos="" if pos == "_" else pos,
        morph="" if morph == "_" else morph,
        head=head,
        relation="ROOT" if relation == "root" else relation,
        has_trailing_space="SpaceAfter=No" not in misc,
    )


def _validate_sentence(sentence: list[Word]) -> None:
    word_ids = [word.first_id for word in sentence if word.first_id == word.last_id]
    if word_ids != list(range(1, len(word_ids) + 1)):
        raise ValueError("the IDs of the preceding sentence are not numbered 1, 2, 3, ...")
    if any(max(word.last_id, word.head or 0) > len(word_ids) for word in sentence):
        raise ValueError("the preceding sentence has an ID range or a HEAD that is out of range")
    _compute_depths(sentence)


def _compute_depths(sentence: list[Word]) -> dict[int, int]:
    """Return each word's distance from the root."""
    heads = {word.first_id: word.head or 0 for word in sentence if word.first_id == word.last_id}
    depths = {0: 0}
    while heads:
        child_depths = {
            word_id: depths[head] + 1 for word_id, head in heads.items() if head in depths
        }
        if not child_depths:
            raise ValueError("the heads of the preceding sentence form a cycle")
        depths |= child_depths
        heads = {word_id: head for word_id, head in heads.items() if word_id not in child_depths}
    return depths


def merge_multiword_tokens(sentence: list[Word], nlp: Pipeline) -> list[Word]:
    """Represent each multiword token by either its component words or its surface form.

    The components are kept if the tokenizer also produces them (`do` + `n't`). Otherwise the
    surface form gets the annotation of the component nearest the root, which prevents cycles.
    """
    words = {word.first_id: word for word in sentence if word.first_id == word.last_id}
    if len(words) == len(sentence):
        return sentence
    depths = _compute_depths(sentence)
    for token in (word for word in sentence if word.first_id != word.last_id):
        id_range = range(token.first_id, token.last_id + 1)
        components = [words.pop(word_id) for word_id in id_range if word_id in words]
        tokenized_forms = [spacy_token.text for spacy_token in nlp.make_doc(token.form)]
        if [component.form for component in components] == tokenized_forms:
            for component in components:
                has_space = component is components[-1] and token.has_trailing_space
                words[component.first_id] = replace(component, has_trailing_space=has_space)
        elif components:
            head = min(components, key=lambda component: depths[component.first_id])
            words[token.first_id] = replace(
                head,
                first_id=token.first_id,
                last_id=token.last_id,
                form=token.form,
                has_trailing_space=token.has_trailing_space,
            )
    return [words[word_id] for word_id in sorted(words)]


def match_case(form: str, lemma: str, lower: Callable[[str], str]) -> str:
    """Return `lemma`, with the case of `form` in their common prefix.

    The lemmatizer learns edits from word to lemma. Without this, each uppercase letter would
    need a separate copy of every edit, and small treebanks have too few examples for that.
    """
    prefix_length = 0
    for form_character, lemma_character in zip(form, lemma, strict=False):
        if lower(form_character) != lower(lemma_character):
            break
        prefix_length += 1
    return form[:prefix_length] + lemma[prefix_length:]


def create_examples(
    sentences: list[list[Word]], nlp: Pipeline, lower: Callable[[str], str]
) -> list[Example]:
    """Pair each sentence, as `nlp` tokenizes it, with its gold annotation."""
    from spacy.tokens import Doc
    from spacy.training import Example

    examples = []
    for sentence in sentences:
        tokens = merge_multiword_tokens(sentence, nlp)
        token_indices = {
            word_id: index
            for index, token in enumerate(tokens)
            for word_id in range(token.first_id, token.last_id + 1)
        }
        heads = [token_indices.get(token.head or 0, index) for index, token in enumerate(tokens)]
        has_heads = all(token.head is not None for token in tokens)
        gold_doc = Doc(
            nlp.vocab,
            words=[token.form for token in tokens],
            spaces=[token.has_trailing_space for token in tokens],
            pos=[token.pos for token in tokens],
            morphs=[token.morph for token in tokens],
            lemmas=[match_case(token.form, token.lemma, lower) for token in tokens],
            heads=heads if has_heads else None,
            deps=[token.relation for token in tokens] if has_heads else None,
        )
        examples.append(Example(nlp.make_doc(gold_doc.text), gold_doc))
    return examples
