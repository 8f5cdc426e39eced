import unicodedata
from collections import Counter
from functools import partial

import pytest

import corpuskit as ck
from corpuskit.corpus import counting


@pytest.mark.parametrize(
    ("lang", "text", "words"),
    [
        ("tr", "İŞÇİ işçi KADIN kadın", "işçi işçi kadın kadın"),
        ("tr", "Ankara’da Ankara'da i̇stanbul hâlâ", "ankara'da ankara'da istanbul hâlâ"),
        ("en", "He’s the woman's; DON'T ladies' I", "he 's the woman 's don't ladies i"),
        (
            "en",
            "father-in-law 3.5 1,000 end.Start a--b x—y",
            "father-in-law 3.5 1,000 end start a b x y",
        ),
        ("en", "see https://a.org/he, www.b.de or c@d.org (now)", "see or now"),
        ("en", "wo\u00adman a\u00a0b ❤️ 你好 İzmir <unk>", "woman a b 你好 izmir unk"),
    ],
)
def test_tokenizer_returns_normalized_words(lang, text, words):
    for form in ("NFC", "NFD"):
        assert ck.Tokenizer(lang)(unicodedata.normalize(form, text)) == words.split()


def test_spans_use_character_offsets():
    assert ck.Tokenizer("tr", keep_case=True).spans("“Şu” işçi") == [("Şu", 1, 3), ("işçi", 5, 9)]


def rank_words(words):
    return sorted(Counter(words).items(), key=lambda item: (-item[1], item[0].encode()))


def test_counts_equal_reference_counts(text_path):
    content = text_path.read_text("utf-8")
    assert ck.count_vocab(text_path).rows() == rank_words(ck.Tokenizer("en")(content))
    assert ck.count_vocab(text_path, pretokenized=True).rows() == rank_words(content.split())


def test_top_and_min_count_limit_vocabulary(text_path):
    rows = ck.count_vocab(text_path).rows()
    assert ck.count_vocab(text_path, top=7).rows() == rows[:7]
    assert ck.count_vocab(text_path, min_count=3).rows() == [row for row in rows if row[1] >= 3]


def test_counts_are_exact_after_spilling(tmp_path, monkeypatch):
    words = [f"w{i * 7919 % 250_000}{'x' * (i % 1000 == 0) * 30}" for i in range(400_000)]
    (tmp_path / "many.txt").write_text(" ".join(words))
    count_words = partial(ck.count_vocab, tmp_path / "many.txt", lang="en", threads=3, tmp=tmp_path)
    assert count_words(memory="16MB").rows() == rank_words(words)
    assert [path.name for path in tmp_path.iterdir()] == ["many.txt"]
    # Spill files are anonymous, so detect a spill from the failure to create one.
    monkeypatch.setattr(counting, "get_temporary_directory", lambda _: tmp_path / "missing")
    with pytest.raises(ck.FileError, match="missing"):
        count_words(memory="16MB")
    assert count_words(memory="1GB").rows() == rank_words(words)


def test_null_like_and_numeric_words_remain_strings():
    table = ck.count_vocab(ck.texts(['null NaN "a 007 #']), pretokenized=True)
    assert table["word"].to_list() == ['"a', "#", "007", "NaN", "null"]


def test_overlong_word_is_skipped_with_warning():
    with pytest.warns(ck.CorpuskitWarning, match="4096"):
        assert ck.count_vocab(ck.texts(["a " + "b" * 5000]), lang="en").rows() == [("a", 1)]


def test_command_detects_language(run_cli):
    result = run_cli("vocab", "-", stdin="Bu KADIN ve bu kadın")
    assert result.out == "bu\t2\nkadın\t2\nve\t1\n"
    assert "Turkish" in result.err
    assert "--lang" in run_cli("vocab", "-", stdin="Der Hund schläft im Garten.", status=1).err
    assert run_cli("vocab", "-").out == ""
