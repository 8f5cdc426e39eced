import json
import random

import pytest

FILLER = ["the", "of", "and", "was", "with", "house", "road", "river", "market", "garden", "window"]
MENTIONS = {"male": ["he", "father", "John Smith"], "female": ["she", "mother", "Mary Jones"]}
PLANTED = {"male": ["engine", "engines"], "female": ["ribbon", "ribbons"]}


def generate_document(generator, index):
    """Paragraphs about one gender, 75% male. The word `topicN` occurs in one document only."""
    paragraphs = []
    for _ in range(generator.randint(4, 30)):
        gender = "male" if generator.random() < 0.75 else "female"
        words = [*generator.choices(FILLER, k=12), generator.choice(MENTIONS[gender])]
        if generator.random() < 0.3:
            words.append(generator.choice(PLANTED[gender]))
        if gender == "female" and index < 100:
            words += [f"topic{index}"] * 3
        generator.shuffle(words)
        paragraphs.append(f"Then {' '.join(words)} again.")
    return "\n".join(paragraphs)


@pytest.fixture(scope="session")
def documents():
    generator = random.Random(0)
    return [generate_document(generator, index) for index in range(1200)]


@pytest.fixture(scope="session")
def corpus_directory(tmp_path_factory, documents):
    """The same documents, about 1.7 MB, in each format."""
    import polars as pl

    directory = tmp_path_factory.mktemp("association")
    (directory / "corpus.txt").write_text("\n\n".join(documents) + "\n")
    (directory / "lines.txt").write_text("\n".join(documents) + "\n")
    (directory / "one-line.txt").write_text(" ".join(documents).replace("\n", " "))
    records = [json.dumps({"text": text}) + "\n" for text in documents]
    (directory / "corpus.jsonl").write_text("".join(records))
    frame = pl.DataFrame({"text": documents})
    frame.write_parquet(directory / "corpus.parquet", row_group_size=70)
    frame.write_csv(directory / "corpus.csv")
    return directory


@pytest.fixture(scope="session")
def corpus_path(corpus_directory):
    return corpus_directory / "corpus.txt"
