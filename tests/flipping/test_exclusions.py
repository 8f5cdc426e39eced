import json
import logging
import pickle

import pytest

import corpuskit as ck


@pytest.fixture
def info_log(caplog):
    caplog.set_level(logging.INFO, logger="corpuskit")
    return caplog


@pytest.mark.parametrize("exclude", ["king, Mr.", ["KING", "mr"]])
def test_exclude_covers_case_and_plural_but_not_counterpart(exclude):
    flipper = ck.Flipper("en", p=1, exclude=exclude)
    assert flipper("Mr Li, he saw kings, a King, a queen") == "Mr Li, she saw kings, a King, a king"


def test_exclude_covers_turkish_suffixes():
    flipper = ck.Flipper("tr", p=1, exclude="annesi")
    assert flipper("Annem de kral da geldi.") == "Annem de kraliçe de geldi."


def test_excluded_name_keeps_its_title():
    flipper = ck.Flipper("en", p=1, names=True, exclude="James")
    assert flipper("King James met John.") == "King James met Elizabeth."


def test_exclude_reads_a_file_and_protects_it(tmp_path):
    path = tmp_path / "words.txt"
    path.write_text("word\r\nking\r\nher\r\n", "utf-8-sig")
    assert ck.Flipper("en", p=1, exclude=str(path))("He is her king.") == "She is her king."
    with pytest.raises(ck.CorpuskitError):
        ck.flip(["He left."], path, lang="en", exclude=path)
    with pytest.raises((ck.CorpuskitError, FileNotFoundError), match="missing"):
        ck.Flipper("en", exclude=str(tmp_path / "missing.txt"))


def test_unlisted_excluded_word_is_reported(info_log):
    ck.Flipper("en", exclude="kign,king,{x}")
    assert "pairs: kign, {x}" in info_log.text


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", "Marie Curie won her prize."),
        ("en", "Einstein published his theory."),
        ("en", "Mr. Okafor lost his keys."),
        ("tr", "Ayşe'nin annesi geldi."),
        ("tr", "Ecevit'in babası doktordu."),
    ],
)
def test_skip_named_keeps_text_with_a_name(lang, text):
    assert ck.Flipper(lang, p=1)(text) != text
    assert ck.Flipper(lang, p=1, skip_named=True)(text) == text


def test_options_survive_pickling_and_places_are_not_people():
    flipper = pickle.loads(pickle.dumps(ck.Flipper("en", p=1, skip_named=True, exclude="king")))
    texts = ["In London he met a king.", "John met his wife."]
    assert flipper(texts) == ["In London she met a king.", texts[1]]


def test_skip_named_and_names_conflict():
    with pytest.raises(ck.OptionError, match="skip_named"):
        ck.Flipper("en", names=True, skip_named=True)


def test_name_in_one_field_skips_the_record(tmp_path, info_log):
    source, output = tmp_path / "input.jsonl", tmp_path / "output.jsonl"
    records = [{"q": "Who was Marie Curie?", "a": "She won."}, {"q": "A king?", "a": "He won."}]
    source.write_text("".join(json.dumps(record) + "\n" for record in records))
    options = {"augment": True, "skip_named": True, "exclude": "king"}
    counts = ck.flip(source, output, lang="en", field=["q", "a"], **options)
    actual = [json.loads(line) for line in output.read_text().splitlines()]
    assert actual == [*records, {"q": "A king?", "a": "She won."}]
    assert (counts[0].male_after, counts[0].female_after) == (1, 2)
    assert "records that name a person: 1\n" in info_log.text
    assert "excluded words: 1" in info_log.text


@pytest.mark.parametrize("scope", ["record", "word", "line", "document"])
def test_skip_named_keeps_the_decisions_of_other_plain_records(tmp_path, scope):
    source = tmp_path / "input.txt"
    source.write_text("He met his\nwife.\n\nSo he met Mary Smith.\n\n" * 200)
    options = {"lang": "en", "scope": scope}
    expected = [
        "So he met Mary Smith." if "Mary" in line else line for line in ck.flip(source, **options)
    ]
    assert list(ck.flip(source, skip_named=True, **options)) == expected


def test_merge_sums_skipped_records(tmp_path, info_log):
    source = tmp_path / "input.txt"
    source.write_text("John Smith lost his\nkeys.\nHe left.\n" * 500)
    shards = [tmp_path / f"shard{index}.txt" for index in range(3)]
    for index, shard in enumerate(shards):
        ck.flip(source, shard, lang="en", p=1, skip_named=True, shard=f"{index}/3")
    ck.merge(shards, tmp_path / "output.txt")
    assert (tmp_path / "output.txt").read_text() == source.read_text().replace("He ", "She ")
    assert "records that name a person: 500" in info_log.text
