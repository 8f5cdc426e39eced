"""The pretrained vectors and evaluation files that the bias benchmarks share."""

from pathlib import Path

import corpuskit as ck
from harness import DATA_DIRECTORY, get_cached_file

GLOVE = DATA_DIRECTORY / "en/glove-6b-100d-top100k.npz"
SIMILARITY = [DATA_DIRECTORY / "en/eval/wordsim353.tsv", DATA_DIRECTORY / "en/eval/simlex999.txt"]
ANALOGIES = DATA_DIRECTORY / "en/eval/questions-words.txt"


def get_large_vectors() -> Path:
    """Return the 100,000 most frequent words of `en_core_web_lg`, lowercased as in the paper."""

    def write_vectors(path: Path) -> None:
        cased = ck.load_vectors("en_core_web_lg")
        rows: dict[str, int] = {}
        for row, word in enumerate(cased.words):
            rows.setdefault(word.lower(), cased.index.get(word.lower(), row))
        words = list(rows)[:100_000]
        ck.Vectors(words, cased.matrix[[rows[word] for word in words]]).save(path)

    return get_cached_file("en_core_web_lg-100k.npz", write_vectors)
