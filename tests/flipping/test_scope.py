"""The unit of one random decision, and what the decision depends on."""

import json
import multiprocessing
import re
import shutil
import textwrap
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

import corpuskit as ck
from corpuskit.io.readers.corpus import open_corpus

SENTENCE = "He said he lost his keys."
FLIPPED_SENTENCE = "She said she lost her keys."
ROWS = [f"He bought {count} apples." for count in range(400)]


@pytest.fixture
def flip_text(tmp_path):
    def flip_content(text, name="input.txt", **options):
        (tmp_path / name).write_bytes(text.encode())
        ck.flip(tmp_path / name, tmp_path / f"flipped-{name}", lang="en", **options)
        return (tmp_path / f"flipped-{name}").read_bytes().decode()

    return flip_content


def get_female_proportion(texts):
    return sum(text.lower().startswith("she") for text in texts) / len(texts)


@pytest.mark.parametrize(
    ("record", "separator"),
    [
        (f"{SENTENCE} He left.", "\n"),
        (f"{SENTENCE} He left.", "\r\n"),
        (f"{SENTENCE} He left.", "\r"),
        ("He said he\nlost his\nkeys", "\n\n"),
        ("He said he\r\nlost his keys", "\r\n \r\n"),
        ("He told Dr.\nOkafor and J.\nSmith that he left.", "\n"),
        ('He said "Stop!"\nand he left.', "\n"),
        ('He said he "left."[12]', "\n"),
        ("he said he lost his keys .", "\n"),
    ],
)
def test_default_scope_decides_once_per_record(flip_text, record, separator):
    flipped_record = ck.Flipper("en", p=1)(record)
    flipped = flip_text((record + separator) * 400)
    flipped_count = flipped.count(flipped_record + separator)
    remainder = flipped.replace(flipped_record + separator, "")
    assert remainder == (record + separator) * (400 - flipped_count)
    assert 160 < flipped_count < 240


def test_structured_record_has_one_decision(flip_text):
    text = f"{SENTENCE}\n\n{SENTENCE}\n"
    flipped = flip_text((json.dumps({"text": text}) + "\n") * 50, "input.jsonl")
    expected = {text, text.replace(SENTENCE, FLIPPED_SENTENCE)}
    assert {json.loads(line)["text"] for line in flipped.splitlines()} == expected
    assert set(ck.Flipper("en")([text] * 50)) == expected


@pytest.mark.parametrize(
    "text",
    [
        f"{SENTENCE} " * 4000,
        "He said he\nlost his keys. " * 4000,
    ],
    ids=["one line", "no line ends a sentence"],
)
def test_oversized_record_is_divided_at_sentence_ends(flip_text, text):
    sentences = re.findall(r"\S[^.]*\.", flip_text(text).replace("\n", " "))
    assert set(sentences) == {SENTENCE, FLIPPED_SENTENCE}
    assert get_female_proportion(sentences) == pytest.approx(0.5, abs=0.03)


def test_oversized_record_without_sentence_ends_is_divided_at_line_breaks(flip_text):
    lines = flip_text("he said he lost his keys\n" * 4000).splitlines()
    assert set(lines) == {"he said he lost his keys", "she said she lost her keys"}
    assert get_female_proportion(lines) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("p", [0.2, 0.5])
def test_one_line_corpus_flips_at_rate_p(flip_text, p):
    words = flip_text("he ran " * 100_000, p=p).split()[::2]
    assert get_female_proportion(words) == pytest.approx(p, abs=0.04)


def test_record_of_maximum_length_has_one_decision(flip_text):
    record = (f"{SENTENCE} " * 2500).ljust(65_535) + "\n"
    flipped = flip_text(record.replace("     \n", " End.\n") * 8)
    assert {line.count("She") for line in flipped.splitlines()} == {0, 2500}


def test_augment_copies_complete_records_and_no_code(flip_text):
    record, code = "She sold her\nboat.\n", "```\nthe king.\n\nthe king.\n```\n"
    expected = f"{record}He sold his\nboat.\nIt sank.\n\n{code}"
    assert flip_text(f"{record}It sank.\n\n{code}", augment=True) == expected


def test_preview_does_not_change_output(flip_text, tmp_path):
    (tmp_path / "long.txt").write_text(text := "She sold her\nboat.\n" * 500, "utf-8")
    corpus = open_corpus(tmp_path / "long.txt", lang="en").replace_config(block_size=100)
    ck.flip(corpus, tmp_path / "actual.txt", preview=True)
    assert (tmp_path / "actual.txt").read_text("utf-8") == flip_text(text)


@pytest.mark.parametrize(
    "options",
    [{"scope": scope} for scope in ("record", "word", "line", "document")]
    + [{"augment": True, "p": 0.5}],
)
def test_output_is_independent_of_blocks_threads_and_shards(tmp_path, options):
    paragraph = "She sold her boat to a wizard, and his moth-\ner met the Isle of Man team. " * 9
    sections = [
        textwrap.fill(paragraph, 20) + "\n\n",
        "```\n" + "he or she\n\n" * 300 + "```\n",
        "he sold her\nboat\n" * 4200 + "\n",
        f"{SENTENCE} " * 2600 + "\n",
        "he or she or " * 5500 + "\n\n",
        "def f(\n" + "    father,\n" * 300 + ")\n\n",
    ]
    path = tmp_path / "input.txt"
    path.write_text("\ufeff" + "".join(sections * 2), "utf-8")
    corpus = open_corpus(path, lang="en")
    ck.flip(corpus, tmp_path / "expected", **options)
    expected = (tmp_path / "expected").read_bytes()
    assert expected.count(b"he or she\n\n") == expected.count(b"    father,\n") == 600
    assert b"    mother,\n" not in expected
    for block_size in (1777, 70_000):
        ck.flip(
            corpus.replace_config(block_size=block_size, threads=2), tmp_path / "actual", **options
        )
        assert (tmp_path / "actual").read_bytes() == expected
    shard_paths = [tmp_path / f"shard-{index}" for index in range(13)]
    for index, shard_path in enumerate(shard_paths):
        ck.flip(path, shard_path, lang="en", shard=(index, 13), **options)
    ck.merge(shard_paths, tmp_path / "merged")
    assert (tmp_path / "merged").read_bytes() == expected


def test_paper_list_defaults_to_word_scope(flip_text):
    text = "he said he left. " * 50
    assert flip_text(text, pairs="paper") == flip_text(text, pairs="paper", scope="word")
    assert [ck.Flipper("en", pairs=pairs).scope for pairs in ("paper", None)] == ["word", "record"]


def test_shards_of_released_and_current_default_do_not_merge(tmp_path):
    release = Path(__file__).parents[1] / "compatibility/fixtures/0.1.0"
    directory = shutil.copytree(release / "flip", tmp_path / "flip")
    released_metadata = json.loads((directory / "part-1.note.json").read_text("utf-8"))
    ck.flip(release / "corpus.txt", directory / "part-1", lang="en", shard="1/2")
    # The hash of the inputs includes a modification time, which a checkout does not keep.
    metadata = json.loads((directory / "part-1.note.json").read_text("utf-8"))
    metadata["inputs"] = released_metadata["inputs"]
    (directory / "part-1.note.json").write_text(json.dumps(metadata), "utf-8")
    with pytest.raises(ck.InputError, match="differ in their scope"):
        ck.merge([directory / "part-0", directory / "part-1"], tmp_path / "merged.txt")


@pytest.mark.parametrize("scope", ["record", "word"])
@pytest.mark.parametrize("key", [None, 0])
def test_flipper_constructed_per_row_flips_at_rate_p(scope, key):
    rows = [ck.Flipper("en", pairs=[("he", "she")], scope=scope)(row, key) for row in ROWS[:80]]
    assert get_female_proportion(rows) == pytest.approx(0.5, abs=0.2)


def test_flipper_in_process_pool_flips_at_rate_p():
    with ProcessPoolExecutor(2, mp_context=multiprocessing.get_context("spawn")) as pool:
        rows = list(pool.map(ck.Flipper("en"), ROWS[:100]))
    assert get_female_proportion(rows) == pytest.approx(0.5, abs=0.15)
