from functools import cache

import pytest

from corpuskit.association.config import MENTION_KINDS
from corpuskit.flipping.mentions import create_scanner
from corpuskit.text.language import load_language


@cache
def get_scanner(lang):
    return create_scanner(load_language(lang))


def find_mentions(lang, text):
    encoded = text.encode()
    return [
        (encoded[start:end].decode(), "mf"[gender], MENTION_KINDS[kind], is_flippable)
        for start, end, gender, kind, is_flippable in get_scanner(lang).find_mentions(encoded)
    ]


def test_person_and_flippable_are_independent():
    assert find_mentions("en", "She met King George and the king.") == [
        ("She", "f", "pronoun", True),
        ("King George", "m", "name", False),
        ("king", "m", "noun", True),
    ]


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("en", "It was John F. Kennedy who spoke.", [("John F. Kennedy", "m")]),
        ("en", "We saw Ludwig van Beethoven there.", [("Ludwig van Beethoven", "m")]),
        ("en", "Then Mrs. John Smith left.", [("Mrs. John Smith", "f")]),
        ("en", "We read Samantha Power's book.", [("Samantha Power's", "f")]),
        ("en", "They met Mary. Later, the rain began.", [("Mary", "f")]),
        ("en", "The actor, the actress and the goddess.", []),
        ("en", "English is the mother tongue of many.", []),
        ("en", "They ate at Burger King after Hurricane Katrina.", []),
        ("en", "It is near the Mary Baker Eddy Library.", []),
        ("en", "See https://example.com/her/mother for details.", []),
        ("tr", "Sayın Mehmet Şimşek konuştu.", [("Mehmet Şimşek", "m")]),
        ("tr", "Dün Ahmet Bey geldi.", [("Ahmet Bey", "m")]),
        ("tr", "Dün Deniz Hanım geldi.", [("Deniz Hanım", "f")]),
        ("tr", "Dün Ayşe teyze geldi.", [("Ayşe teyze", "f")]),
        ("tr", "Bunu Fahrettin Koca'ya sordu.", [("Fahrettin Koca'ya", "m")]),
        (
            "tr",
            "Annesinden ve oğullarından söz etti.",
            [("Annesinden", "f"), ("oğullarından", "m")],
        ),
        ("tr", "Şehri Kral IV. Bagrat aldı.", [("Kral IV. Bagrat", "m")]),
        ("tr", "Sayın Başkan, işin aslı bu. Salı günü gelin.", []),
        ("tr", "Sonra Sanayi-i Nefise Mektebi açıldı.", []),
        ("tr", "Çok kızdı ama hala bekliyor.", []),
        ("tr", "Dün Mehmet Akif Ersoy Üniversitesi açıldı.", []),
    ],
)
def test_mention_spans(lang, text, expected):
    assert [mention[:2] for mention in find_mentions(lang, text)] == expected
