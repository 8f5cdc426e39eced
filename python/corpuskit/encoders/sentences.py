"""Counterfactual sentence pairs and neutral sentences, from a corpus or a file."""

from collections.abc import Sequence
from dataclasses import dataclass

from corpuskit import _core
from corpuskit.errors import InputError
from corpuskit.flipping.flipper import Flipper
from corpuskit.flipping.mentions import create_scanner
from corpuskit.io.readers.corpus import Corpus
from corpuskit.storage.paths import StrPath
from corpuskit.storage.tables import read_table
from corpuskit.text.language import Language
from corpuskit.text.splitter import Splitter

#: Fewer pairs cannot be split into a training and a held-out set.
MIN_PAIR_COUNT = 20


@dataclass(frozen=True)
class SentencePairs:
    """The male and the female version of each sentence.

    Each run of `group_size` pairs comes from one template, and is one unit of the bootstrap.
    """

    male: list[str]
    female: list[str]
    group_size: int = 1

    def __len__(self) -> int:
        """Return the number of pairs."""
        return len(self.male)

    @classmethod
    def from_versions(cls, male: Sequence[str], female: Sequence[str]) -> "SentencePairs":
        """Keep the distinct pairs whose versions are nonempty and differ."""
        pairs = dict.fromkeys(zip(male, female, strict=True))
        valid_pairs = [pair for pair in pairs if all(pair) and pair[0] != pair[1]]
        return cls([pair[0] for pair in valid_pairs], [pair[1] for pair in valid_pairs])

    @classmethod
    def from_sentences(cls, sentences: list[str], language: Language) -> "SentencePairs":
        """Flip each sentence to each gender. Given names stay, as in human rewrites."""
        return cls.from_versions(
            Flipper(language, p=1, to="male")(sentences),
            Flipper(language, p=1, to="female")(sentences),
        )


def sample_sentences(
    corpus: Corpus, pair_count: int, neutral_count: int, seed: int
) -> tuple[SentencePairs, list[str]]:
    """Sample at most `pair_count` pairs and `neutral_count` sentences without mentions."""
    language = corpus.language
    job = _core.MentionSampleJob(
        create_scanner(language), Splitter(language).core, (pair_count, neutral_count), seed
    )
    corpus.run_task(
        "Sampling sentences",
        lambda stream, progress: job.process_stream(stream, corpus.threads, progress),
    )
    gendered, neutral = job.list_sentences()
    pairs = SentencePairs.from_sentences(gendered, language)
    if min(len(pairs), len(neutral)) < 2 * MIN_PAIR_COUNT:
        raise InputError(
            f"the corpus has {len(pairs)} distinct sentences with a gendered word and "
            f"{len(neutral)} without, counting those of 20 to 400 bytes; "
            f"at least {2 * MIN_PAIR_COUNT} of each are required"
        )
    return pairs, neutral


def read_rewrites(path: StrPath) -> SentencePairs:
    """Read a table with the columns `male` and `female`."""
    table = read_table(path)
    columns = {column.name.strip().lower(): column for column in table}
    if not {"male", "female"} <= columns.keys():
        raise InputError(f"{path}: expected the columns male and female, got {table.columns}")
    pairs = SentencePairs.from_versions(
        *([str(cell or "").strip() for cell in columns[name]] for name in ("male", "female"))
    )
    if len(pairs) < MIN_PAIR_COUNT:
        raise InputError(f"{path} has {len(pairs)} distinct pairs; {MIN_PAIR_COUNT} are required")
    return pairs
