import json
import pickle
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import corpuskit as ck

SPLITTERS = {lang: ck.Splitter(lang) for lang in ("en", "tr")}
CASES = [
    (lang, json.loads(line)["sentences"])
    for lang in SPLITTERS
    for line in (Path(__file__).parent / f"cases/split-{lang}.jsonl")
    .read_text("utf-8")
    .splitlines()
] + [
    ("tr", ["Okul 3. katta.", "Ders 9. sınıflar için."]),
    ("tr", ["Şiiri M. Ş. Esendal yazdı.", "Bkz. s. 12."]),
    ("tr", ["Bunu yapan o.", "Kimse bilmiyor."]),
    ("tr", ["Yıl 1923.", "Cumhuriyet kuruldu."]),
    ("tr", ["Geldi mi? diye sordu."]),
    ("tr", ["Bu harika (!) Meclis yine kapalı."]),
    ("tr", ["Demir A.Ş. Genel Müdürü geldi.", "Bu bir ilk."]),
    ("tr", ["Rapor TBMM'de.", "Oylama yarın."]),
    ("en", ["Ask John C. Calhoun, or see p. 4 and No. 5."]),
    ("en", ["She said no.", "Nobody argued."]),
    ("en", ["He joined the U.S. Army.", "He left the U.S.", "It was over."]),
    ("en", ["It fell in 1453.[12]", "Few were surprised."]),
    ("en", ["1. Preheat the oven."]),
    ("en", ["i was late.", "nobody cared."]),
    ("en", ["Yahoo! is a company."]),
    ("en", ["So . . . we waited."]),
    ("en", ["Steps: 1. Open it.", "2. Close it."]),
    ("en", ["First: 1. Open it; 2. Close it."]),
    ("en", ["It is on p. 2.", "Read it."]),
    ("en", ["We met at 5 p.m.", "Mr. Li left."]),
    ("en", ["We met at 5 p.m. Monday."]),
    ("en", ["Use java.lang.String or os.Exit(1), and see example.com/a.Html for ASP.Net too."]),
    ("tr", ["Adımlar: 1. Kapıyı açın.", "2. Kapıyı kapatın."]),
]


@pytest.mark.parametrize(
    ("lang", "sentences"),
    [
        ("en", ["It sank.", "Nobody was hurt."]),
        ("en", ["It sank in 1912.", "The crew left!", "Divers found it."]),
        ("tr", ["Golü Ömer atmıştır.", "Maç bitti."]),
    ],
)
def test_boundary_without_a_space(lang, sentences):
    assert SPLITTERS[lang]("".join(sentences)) == sentences


@pytest.mark.parametrize(("lang", "sentences"), CASES)
def test_cases_with_each_normalization_and_space(lang, sentences):
    for form, space in (("NFC", " "), ("NFD", " "), ("NFC", "\u00a0")):
        expected = [
            unicodedata.normalize(form, sentence).replace(" ", space) for sentence in sentences
        ]
        assert SPLITTERS[lang](space.join(expected)) == expected


@given(st.text(" \n\r\u00a0.!?…\"')[1]AaİşDr") | st.text(), st.sampled_from(list(SPLITTERS)))
def test_only_whitespace_is_dropped(text, lang):
    sentences = SPLITTERS[lang](text)
    assert "".join("".join(sentences).split()) == "".join(text.split())
    assert all(sentence and "\n" not in sentence and "\r" not in sentence for sentence in sentences)


def test_file_splitting_equals_text_splitting(text_path, sample_lines, read_output):
    expected = [sentence for line in SPLITTERS["en"](sample_lines) for sentence in line]
    assert list(ck.split_sentences(text_path)) == expected
    assert read_output(ck.split_sentences, text_path).decode().splitlines() == expected


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
def test_wrapped_joins_the_lines_of_a_paragraph(run_cli, line_ending):
    text = "It was a\ndark night. The\nend\n \nA title\n".replace("\n", line_ending)
    result = run_cli("split", "--wrapped", "-", stdin=text)
    assert result.out == "It was a dark night.\nThe end\nA title\n"


def test_splitter_is_picklable():
    assert repr(pickle.loads(pickle.dumps(SPLITTERS["tr"]))) == "Splitter('tr')"
