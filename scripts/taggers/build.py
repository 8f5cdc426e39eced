"""Build a language's built-in spaCy pipeline, in about ten minutes on one core.

python scripts/taggers/build.py tr ../shared/data /tmp/tagger-tr
python scripts/taggers/build.py en ../shared/data /tmp/tagger-en --wordnet /usr/share/wordnet

Teacher models learn from the treebanks, the lexicons and statistics of Wikipedia. They write a
full-form lexicon and a model-labelled treebank to the work directory, where a rerun reuses them.
`train tagger --lexicon` trains the pipeline on the two, and it is copied to `langs/CODE/tagger`.
"""

import argparse
import gc
import json
import random
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import self_training
import treebanks
import turkish_forms
from analysis import Analyzer
from annotator import Annotator
from corpus_statistics import compute_statistics
from data_files import read_compressed_text
from english import EnglishAnalyzer
from lemma_ranker import LemmaRanker
from noise import add_misspellings, add_noise
from treebanks import Sentence
from turkish import TurkishAnalyzer
from word_features import WordVectors

import corpuskit as ck
from corpuskit.tagging.conllu import read_treebank
from corpuskit.text.language import Language, load_language

_ISOLATED_WORD_COUNT = 20_000
_STUDENT_EPOCHS = 3
#: Scales GloVe's components to the size of the neighbour vectors'.
_GLOVE_SCALE = 1.5


class Recipe(NamedTuple):
    """The data and the settings of one language.

    Attributes:
        sentences: The gold sentences.
        min_count: Words with fewer occurrences in Wikipedia are left out of the lexicon.
        misspelled_word_count: The lexicon includes misspellings of this many frequent words.
        wikipedia_token_count: The size of the model-labelled sample of Wikipedia.
    """

    analyzer: Analyzer
    sentences: list[Sentence]
    pretrained: WordVectors | None
    teacher_count: int
    teacher_epochs: int
    min_count: int
    misspelled_word_count: int
    wikipedia_token_count: int


def load_recipe(language: Language, data_directory: Path, wordnet_directory: Path) -> Recipe:
    """Read the treebanks and lexicons of `language`."""
    if language.code == "tr":
        analyzer = TurkishAnalyzer(data_directory / "tr/lexicons")
        return Recipe(
            analyzer,
            treebanks.read_turkish(data_directory, language, analyzer),
            pretrained=None,
            teacher_count=2,
            teacher_epochs=5,
            min_count=4,
            misspelled_word_count=0,
            wikipedia_token_count=500_000,
        )
    glove = np.load(data_directory / "en/glove-6b-100d-top100k.npz")
    indices = {word: index for index, word in enumerate(glove["words"].tolist())}
    return Recipe(
        EnglishAnalyzer(wordnet_directory),
        treebanks.read_english(data_directory, language),
        pretrained=WordVectors(indices, glove["vectors"].astype(np.float32) * _GLOVE_SCALE),
        teacher_count=3,
        teacher_epochs=6,
        min_count=3,
        misspelled_word_count=2500,
        wikipedia_token_count=900_000,
    )


def write_training_files(
    recipe: Recipe, language: Language, corpus_path: Path, lexicon_path: Path, treebank_path: Path
) -> None:
    """Train the teachers, and write their lexicon and treebank."""
    text = read_compressed_text(corpus_path)
    statistics = compute_statistics(text, language)
    annotator = Annotator(language, LemmaRanker(recipe.analyzer, statistics), recipe.pretrained)
    annotator.fit_lemmas(recipe.sentences)
    annotator.fit_tags(recipe.sentences, recipe.teacher_count, recipe.teacher_epochs)

    def is_word(word: str) -> bool:
        candidates = recipe.analyzer.list_candidates(word)
        return statistics.get_count(word) >= 5 or any(c.category != "?" for c in candidates)

    words = self_training.select_words(annotator, recipe.sentences, recipe.min_count)
    lexicon = self_training.build_lexicon(annotator, words + recipe.analyzer.list_lemmas())
    add_misspellings(lexicon, recipe.misspelled_word_count, is_word).write_parquet(lexicon_path)

    # The teachers relabel the treebanks whose conventions differ from the target's.
    unlabelled = [[token.form for token in s.tokens] for s in recipe.sentences if s.domain != 0]
    unlabelled += self_training.sample_corpus(text, annotator, recipe.wikipedia_token_count)
    gold, generator = [s for s in recipe.sentences if s.domain == 0], random.Random(0)
    labelled = gold + self_training.annotate_sentences(annotator, unlabelled)
    noisy = [add_noise(sentence, language, generator) for sentence in labelled]
    isolated = self_training.sample_isolated_words(annotator, lexicon, _ISOLATED_WORD_COUNT)
    self_training.write_treebank(gold + noisy + isolated, treebank_path)


def extend_turkish_files(
    language: Language, data_directory: Path, lexicon_path: Path, treebank_path: Path
) -> tuple[Path, Path]:
    """Write copies of the lexicon and the treebank with generated forms, and return their paths."""
    analyzer = TurkishAnalyzer(data_directory / "tr/lexicons")
    lexicon = pl.read_parquet(lexicon_path)
    sentences = treebanks.convert_sentences(read_treebank(treebank_path), language)
    lemmas = turkish_forms.find_mistagged_nouns(lexicon, analyzer)
    lexicon, sentences = turkish_forms.retag_nouns(lexicon, sentences, lemmas, language)
    lexicon = turkish_forms.correct_agent_nouns(lexicon, analyzer.list_lemmas())
    lexicon_path = lexicon_path.with_stem("extended-lexicon")
    treebank_path = treebank_path.with_stem("extended-train")
    turkish_forms.add_personal_forms(lexicon, language).write_parquet(lexicon_path)
    sentences = list(turkish_forms.substitute_personal_forms(sentences, lexicon, language))
    self_training.write_treebank(sentences, treebank_path)
    return lexicon_path, treebank_path


def main() -> None:
    """Build the pipeline of the language that the command line names."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("code", choices=["en", "tr"])
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("work_directory", type=Path)
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    arguments = parser.parse_args()
    gc.disable()  # Collections would repeatedly scan millions of long-lived tuples.

    language, directory = load_language(arguments.code), arguments.work_directory
    directory.mkdir(parents=True, exist_ok=True)
    lexicon_path, treebank_path = directory / "lexicon.parquet", directory / "train.conllu"
    # The scores on this sample of the training data only show that training converged.
    sample_path = directory / "sample.conllu"
    if not sample_path.exists():
        recipe = load_recipe(language, arguments.data_directory, arguments.wordnet)
        corpus_path = arguments.data_directory / language.code / "wikipedia.txt.zst"
        write_training_files(recipe, language, corpus_path, lexicon_path, treebank_path)
        self_training.write_treebank(recipe.sentences[:500], sample_path)
    if language.code == "tr":
        lexicon_path, treebank_path = extend_turkish_files(
            language, arguments.data_directory, lexicon_path, treebank_path
        )
    scores = ck.train_tagger(
        treebank_path,
        directory / "pipeline",
        dev=sample_path,
        lang=language,
        lexicon=lexicon_path,
        epochs=_STUDENT_EPOCHS,
    )
    print(scores)
    target = Path(__file__).parents[2] / "langs" / language.code / "tagger"
    shutil.copytree(directory / "pipeline", target, dirs_exist_ok=True)
    meta = json.loads((target / "meta.json").read_text("utf-8"))
    meta |= {"description": "See NOTICE.", "license": "CC BY-SA 4.0", "performance": {}}
    (target / "meta.json").write_text(json.dumps(meta, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
