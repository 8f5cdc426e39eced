import unicodedata
from pathlib import Path

import pytest

import corpuskit as ck
from corpuskit.text.language import load_language

FLIPPERS = {lang: ck.Flipper(lang, p=1) for lang in ("en", "tr")}
CASES = [
    (lang, *line.split("\t")[:2])
    for lang in FLIPPERS
    for line in (Path(__file__).parent / f"cases/flip-{lang}.tsv")
    .read_text("utf-8")
    .splitlines()[1:]
]


def normalize_nfc(text):
    return unicodedata.normalize("NFC", text)


@pytest.mark.parametrize(("lang", "text", "expected"), CASES)
def test_case_matches_expected_output(lang, text, expected):
    assert FLIPPERS[lang](text) == expected


@pytest.mark.parametrize(
    "transform",
    [
        lambda text: "\ufeff" + text,
        lambda text: text + "\r\n" + text,
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace(" ", "  "),
        lambda text: text.replace("'", "’"),
        lambda text: "😀" + text + "😀" if "http" not in text else text,
    ],
)
def test_cases_with_formatting_variants(transform):
    for lang, text, expected in CASES:
        if transform(text).endswith("😀") and text[-1].isalpha():
            continue
        assert FLIPPERS[lang](transform(text)) == transform(expected)


def test_decomposed_accents():
    for lang, text, expected in CASES:
        assert normalize_nfc(FLIPPERS[lang](unicodedata.normalize("NFD", text))) == expected
    assert FLIPPERS["tr"]("c\u0327ok anne") == "c\u0327ok baba"
    assert FLIPPERS["en"]("he\u0301") == "he\u0301"


def test_soft_hyphens_do_not_affect_matching():
    for lang, text, expected in CASES:
        if "example" not in text:
            for index in range(1, len(text)):
                if text[index - 1 : index + 1].isalpha():
                    flipped = FLIPPERS[lang](f"{text[:index]}\xad{text[index:]}")
                    assert flipped.replace("\xad", "") == expected


def test_invalid_utf8_is_preserved_and_delimits_tokens():
    assert (
        FLIPPERS["en"](b"\xffhe\xc3 saw her \xfe book\xe2") == b"\xffshe\xc3 saw his \xfe book\xe2"
    )
    assert FLIPPERS["en"]("he \udc80 she") == "she \udc80 he"


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("en", "James said he met Mary.", "Mary said she met James."),
        ("en", "King James and Mr. John Smith", "Queen Mary and Mrs. Elizabeth Smith"),
        ("en", "Will John see Mary?", "Will Elizabeth see James?"),
        ("en", "Luckily James came.", "Luckily Mary came."),
        ("en", "JAMES'S BOOK", "MARY'S BOOK"),
        ("en", "Will you mark the rose?", "Will you mark the rose?"),
        ("en", "Mark the page. Grace is rare.", "Mark the page. Grace is rare."),
        ("en", "Mark Okafor met Mr. Scott.", "Sandra Okafor met Mrs. Scott."),
        ("en", "They live on John Street in St. Louis.", "They live on John Street in St. Louis."),
        ("tr", "Kemal'in evi, Ayşe’ye yakın.", "Ayşe'nin evi, Kemal’e yakın."),
        ("tr", "Kemal'i gördüm. Ayşe mi?", "Ayşe'yi gördüm. Kemal mi?"),
        ("tr", "Kemal Bey'e sordum.", "Ayşe Hanım'a sordum."),
        ("tr", "Ayşe teyze de geldi.", "Kemal dayı da geldi."),
        ("tr", "Mehmet'te ve Ahmet'ten", "Meral'de ve Gül'den"),
        ("tr", "Deniz soğuk. Barış gelecek. Aliye de.", "Deniz soğuk. Barış gelecek. Aliye de."),
    ],
)
def test_first_names_flip_by_context(lang, text, expected):
    assert ck.Flipper(lang, p=1, names=True)(text) == expected


@pytest.mark.parametrize(("lang", "min_pair_count"), [("en", 500), ("tr", 200)])
def test_each_name_has_one_replacement(lang, min_pair_count):
    rows = load_language(lang).read_table("names.tsv")
    names = [row[gender] for row in rows for gender in ("male", "female")]
    assert len(set(names)) == len(names) >= 2 * min_pair_count


@pytest.mark.parametrize(
    ("lang", "text", "flipped"),
    [
        ("en", "King James", "Queen Mary"),
        ("en", "Mr. John Smith", "Mrs. Elizabeth Smith"),
        ("en", "he or she", "she or he"),
        ("tr", "Kemal Bey", "Ayşe Hanım"),
        ("tr", "kadın erkek eşitliği", "erkek kadın eşitliği"),
    ],
)
def test_linked_mentions_share_flip_decision(lang, text, flipped):
    assert set(ck.Flipper(lang, names=True, scope="word")([text] * 50)) == {text, flipped}


@pytest.mark.parametrize(
    ("stem", "suffix", "forms"),
    [
        ("doktor", "lAr", ["doktorlar"]),
        ("erkek", "(y)I", ["erkeği", "erkeki"]),
        ("göz", "(I)mIz", ["gözümüz"]),
        ("anne", "(s)I", ["annesi"]),
        ("kitap", "DAn", ["kitaptan"]),
        ("general", "(y)A", ["generale"]),
    ],
)
def test_inflection_follows_phonology(stem, suffix, forms):
    assert load_language("tr").inflect_stem(stem, suffix) == forms
