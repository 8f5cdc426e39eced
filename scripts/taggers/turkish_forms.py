"""Corrects the Turkish teachers' output, and adds the personal forms that Wikipedia lacks."""

import random
import re
from collections.abc import Iterator
from itertools import product

import polars as pl
from analysis import Analyzer
from treebanks import Sentence, Token

from corpuskit.text.language import Language

_POSSESSIVES = " ".join(
    person + case
    for person, case in product(
        ["(I)m", "(I)mIz", "(I)nIz"], ["", "I", "A", "In", "DA", "DAn", "lA"]
    )
)
#: `(pos, pattern, templates)`. The pattern's group selects from an attested form the base that the
#: suffix templates attach to.
_PARADIGMS = [
    ("VERB", "(.+yor)", "Im sIn Iz sInIz DIm DIk DInIz sA sAm sAk sAnIz lArsA mIş"),
    ("VERB", "(..+[dt][ıiuü])", "m n k nIz lAr ysA ysAk lArsA"),
    ("VERB", "(..+[ae]c[ae]k)", "Im Iz sIn sInIz lAr ImI ImIz ImIzI InIz InIzI sA sAk sAnIz"),
    ("VERB", "(..+m[ıiuü]ş)", "Im Iz sInIz DIm DIk sA"),
    ("VERB", "(..+[dt][ıiuü]ğ)[ıiuü]", "Im ImI ImDA ImIz ImIzI ImIzDA InIz InIzI InIzDA"),
    ("VERB", "(..+(?<![dt])[aeıiuü]r)", "Im Iz sIn sInIz sAm sAk sAnIz DIm DIk"),
    (
        "VERB",
        "(..+)m[ae]k",
        "sA sAm sAk sAnIz sIn (y)AlIm (y)AyIm (y)In (y)InIz mAlIyIz mAlIsInIz mAmIz mAnIz mAnIzI "
        "mAktAyIz mAyIn mAyAlIm mAsIn mAdIm mAdIk mAdInIz",
    ),
    ("NOUN", "(..+l[ae]r)", _POSSESSIVES),
    ("NOUN", None, _POSSESSIVES),
]
#: The forms of this many bases per paradigm enter the lexicon; as many again are unknown words.
_BASE_COUNT = 700
_NAME_COUNT = 100
_NAME_SUFFIXES = (
    " ".join(
        stem + ending
        for stem, ending in product(
            ["(I)mIz", "(I)nIz", "lAr", "lArImIz", "lIlAr"],
            ["", "I", "A", "In", "DA", "DAn", "lA", "DAki", "DIr"],
        )
    )
    + " DIr (y)DI (y)mIş (y)sA DAdIr DAydI DAyIz DAyken DAkilAr (n)Inki CA lI lIk sIz"
)
_MISTAGGED_CLASSES = ["PRON", "ADP", "NUM"]
_CONTENT_CATEGORIES = {"Noun", "NN", "Adj", "JJ", "JJN", "Prop", "NNP", "place"}
_SUBSTITUTION_PROBABILITIES = {"VERB": 0.12, "NOUN": 0.03}


def find_mistagged_nouns(lexicon: pl.DataFrame, analyzer: Analyzer) -> dict[str, str]:
    """Return the lemma of each word listed as a noun, and not as a verb or function word.

    The teachers memorize annotation errors, such as *sanatçı* as PRON, from the BOUN sample.
    """
    lemmas = {}
    for word in lexicon.filter(pl.col("pos").is_in(_MISTAGGED_CLASSES))["word"].unique().sort():
        candidates = [item for item in analyzer.list_candidates(word) if item.category != "?"]
        categories = {name for candidate in candidates for name in candidate.category.split("+")}
        is_verbal = any(candidate.is_verbal for candidate in candidates)
        if "Noun" in categories and categories <= _CONTENT_CATEGORIES and not is_verbal:
            nouns = [candidate.lemma for candidate in candidates if "Noun" in candidate.category]
            lemmas[word] = max(nouns, key=len)
        elif (
            not candidates and re.fullmatch("....+[cç][ıiuü]", word) and not re.search("nc.$", word)
        ):
            lemmas[word] = word  # The dictionaries omit regular agent nouns; -ncI is an ordinal.
    return lemmas


def retag_nouns(
    lexicon: pl.DataFrame, sentences: list[Sentence], lemmas: dict[str, str], language: Language
) -> tuple[pl.DataFrame, list[Sentence]]:
    """Tag the words of `find_mistagged_nouns` as nouns, in the lexicon and in the treebank."""

    def retag_token(token: Token) -> Token:
        lemma = token.pos in _MISTAGGED_CLASSES and lemmas.get(language.lower(token.form))
        return Token(token.form, "NOUN", lemma) if lemma else token

    rows = [(*retag_token(Token(w, pos, lemma)), n) for w, lemma, pos, n in lexicon.iter_rows()]
    retagged = pl.DataFrame(rows, ["word", "pos", "lemma", "count"], orient="row")
    return (
        retagged.select(lexicon.columns),
        [s._replace(tokens=list(map(retag_token, s.tokens))) for s in sentences],
    )


def correct_agent_nouns(lexicon: pl.DataFrame, dictionary: list[str]) -> pl.DataFrame:
    """Read *öğretmenin* as a form of the noun *öğretmen*, not as the verb form *öğret-me-nin*."""
    totals = lexicon.filter(pl.col("pos") == "NOUN", pl.col("count") > 20)
    nouns = sorted(set(totals["word"]).intersection(dictionary))
    pattern = "|".join(noun for noun in nouns if re.fullmatch("...+m[ae]n", noun))
    noun = pl.col("word").str.to_lowercase().str.extract(f"^({pattern})")
    is_misread = noun.is_not_null() & (pl.col("pos").is_in(["VERB", "NOUN"]))
    is_misread &= pl.col("lemma").str.len_chars() < noun.str.len_chars()
    corrected = lexicon.with_columns(
        lemma=pl.when(is_misread).then(noun).otherwise("lemma"),
        pos=pl.when(is_misread).then(pl.lit("NOUN")).otherwise("pos"),
    )
    return corrected.group_by("word", "lemma", "pos", maintain_order=True).sum()


def _inflect_bases(lexicon: pl.DataFrame, language: Language, offset: int) -> Iterator[Token]:
    """Inflect `_BASE_COUNT` bases of each paradigm, from frequency rank `offset` on."""
    readings = lexicon.sort("count", descending=True, maintain_order=True)
    readings = readings.filter(pl.col("word").str.contains(r"^\p{Ll}{2,}$"))
    rows = readings.unique("word", keep="first", maintain_order=True).rows()
    for pos, pattern, templates in _PARADIGMS:
        bases = [
            (match[1], lemma)
            for word, lemma, word_pos, _ in rows
            if word_pos == pos and (pattern or word == lemma)
            if (match := re.fullmatch(pattern or "(.+)", word))
        ]
        for (base, lemma), template in product(bases[offset:][:_BASE_COUNT], templates.split()):
            forms = language.inflect_stem(base, template)
            # A verb stem keeps its last consonant, unlike a noun or the suffix -AcAk.
            if pos == "VERB" and not base.endswith(("cak", "cek")):
                forms = [form for form in forms if form.startswith(base)]
            yield from (Token(form, pos, lemma) for form in forms[:1])


def _inflect_names(lexicon: pl.DataFrame, language: Language) -> Iterator[Token]:
    """Inflect frequent names, so that the lemmatizer learns the rare suffixes after apostrophes."""
    names = lexicon.filter(pl.col("pos") == "PROPN", pl.col("word").str.contains(r"^\p{L}{4,}$"))
    frequent = names.sort("count", "word", descending=True)["word"].head(_NAME_COUNT)
    for name, template in product(map(language.lower, frequent), _NAME_SUFFIXES.split()):
        suffix = language.inflect_stem(name, template)[0][len(name) :]
        yield Token(f"{name}'{suffix}", "PROPN", name)


def add_personal_forms(lexicon: pl.DataFrame, language: Language) -> pl.DataFrame:
    """Add the first- and second-person forms, and the forms of names, that `lexicon` lacks."""
    tokens = [*_inflect_bases(lexicon, language, 0), *_inflect_names(lexicon, language)]
    rows = [(form, lemma, pos, 0.1) for form, pos, lemma in tokens]
    generated = pl.DataFrame(rows, lexicon.schema, orient="row")
    generated = generated.unique("word", keep="first", maintain_order=True)
    return pl.concat([lexicon, generated.join(lexicon, "word", "anti", maintain_order="left")])


def substitute_personal_forms(
    sentences: list[Sentence], lexicon: pl.DataFrame, language: Language
) -> Iterator[Sentence]:
    """Replace some nouns and verbs by generated forms, both known and unknown to the lexicon."""
    tokens = [t for offset in (0, _BASE_COUNT) for t in _inflect_bases(lexicon, language, offset)]
    choices = {pos: [t for t in tokens if t.pos == pos] for pos in _SUBSTITUTION_PROBABILITIES}
    generator = random.Random(0)

    def substitute_token(token: Token) -> Token:
        if generator.random() >= _SUBSTITUTION_PROBABILITIES.get(token.pos, 0):
            return token
        substitute = generator.choice(choices[token.pos])
        form = substitute.form if token.form.islower() else language.capitalize(substitute.form)
        return substitute._replace(form=form)

    return (s._replace(tokens=list(map(substitute_token, s.tokens))) for s in sentences)
