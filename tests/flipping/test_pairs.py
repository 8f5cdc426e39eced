import shutil

import pytest

import corpuskit as ck
from corpuskit.text.language import BUILT_IN_DIRECTORY


@pytest.fixture
def create_flipper(tmp_path):
    def create_from_content(content, lang="en", encoding="utf-8"):
        (tmp_path / "pairs.csv").write_bytes(content.encode(encoding))
        return ck.Flipper(lang, p=1, pairs=tmp_path / "pairs.csv")

    return create_from_content


@pytest.mark.parametrize(
    "content",
    [
        "wizard\tenchantress\nstag\thind\n",
        "wizard enchantress\nstag hind",
        "male,female\r\nwizard,enchantress\r\n\r\nstag,hind\r\n",
        '\ufeff"Male word";"Female word";\n"Wizard";"Enchantress";\n;;\nstag ; hind;',
        "My pairs\n\nid,feminine,masculine,note\n1,enchantress,wizard,rare\n2,hind,stag,\n",
        "word1,word2\nwizard,enchantress\nenchantress,wizard\nstag,hind\nstag,hind\n",
    ],
)
def test_pair_file_formats_are_equivalent(create_flipper, content):
    flipped = create_flipper(content)(
        "A wizard, two stags and an enchantress met a male king, word1."
    )
    assert flipped == "An enchantress, two hinds and a wizard met a male king, word1."


def test_pair_file_can_be_utf16(create_flipper):
    assert (
        create_flipper("Eril\tDişil\r\nhoroz\ttavuk", "tr", "utf-16")("tavuğu erkek")
        == "horozu erkek"
    )


@pytest.mark.parametrize(
    ("lang", "header"),
    [
        ("en", "women,men"),
        ("en", "Girls,Boys"),
        ("en", "ladies,gents"),
        ("en", "Females,Males"),
        ("en", "women,men,note"),
        ("en", "DİŞİL,ERİL"),
        ("tr", "dişil,eril"),
        ("tr", "Dişil sözcük,Eril sözcük"),
        ("tr", "DIŞIL,ERIL"),
        ("tr", "dişi,erkek"),
        ("tr", "WOMEN,MEN"),
    ],
)
def test_header_with_female_column_first_keeps_direction(tmp_path, lang, header):
    (tmp_path / "pairs.csv").write_text(f"{header}\newe,ram\nhind,stag\n", "utf-8")
    flipper = ck.Flipper(lang, p=1, to="female", pairs=tmp_path / "pairs.csv")
    assert flipper("ram, ewe, stag, dişil, eril") == "ewe, ewe, hind, dişil, eril"


@pytest.mark.parametrize("first_row", ["ERKEK,KADIN", "Erkek,Kadın", "KADIN,ERKEK"])
def test_first_row_of_listed_words_is_a_pair_in_any_case(create_flipper, first_row):
    assert create_flipper(f"{first_row}\nbaba,anne\n", "tr")("erkek, anne") == "kadın, baba"


def test_pairs_accepts_a_mapping():
    assert ck.Flipper("en", p=1, pairs={"ram": "ewe"})("a ram") == "a ewe"


def test_reversed_column_order_is_detected():
    flipper = ck.Flipper("en", p=1, to="female", pairs=[("she", "he"), ("ewe", "ram")])
    assert flipper("he, she, ram, ewe") == "she, she, ewe, ewe"


@pytest.mark.parametrize(
    ("pair", "text", "expected"),
    [
        (("horoz", "tavuk"), "Horozlarımızdan horozu da", "Tavuklarımızdan tavuğu da"),
        (("boğa", "inek"), "boğanın, İNEĞE DE", "ineğin, BOĞAYA DA"),
        (("Ahmet", "Zeynep"), "Ahmet'in, Zeynep'e", "Zeynep'in, Ahmet'e"),
        (("ev erkeği", "ev hanımı"), "ev erkekleri, ev hanımına", "ev hanımları, ev erkeğine"),
        (("okul babası", "okul annesi"), "okul babalarına", "okul annelerine"),
        (("erkek tilki", "dişi tilki"), "erkek tilkiler", "dişi tilkiler"),
        (("bey", "ev hanımefendi"), "Beyler", "Ev hanımefendiler"),
    ],
)
def test_turkish_pairs_are_inflected(pair, text, expected):
    assert ck.Flipper("tr", p=1, pairs=[pair])(text) == expected


@pytest.mark.parametrize(
    ("pair", "text", "expected"),
    [
        (("best man", "maid of honour"), "Best man, BEST MAN", "Maid of honour, MAID OF HONOUR"),
        (("he-goat", "nanny"), "he-goats and a nanny", "nannies and a he-goat"),
        (("Mr.", "Mx."), "Mr. Okafor", "Mx. Okafor"),
        (("heir", "lady"), "An heir", "A lady"),
        (("男", "女"), "男 女, 男人", "女 男, 男人"),
        (("он", "она"), "Он и ОНА, они", "Она и ОН, они"),
        (("m1", "f1"), "m1 m12", "f1 m12"),
    ],
)
def test_unusual_pairs(pair, text, expected):
    assert ck.Flipper("en", p=1, pairs=[pair])(text) == expected


def test_pronouns_keep_their_rules(create_flipper):
    flipper = create_flipper("he,she\nhim,her\nhis,her\n")
    assert flipper("She gave him her pen, so thank her.") == "He gave her his pen, so thank him."


def test_third_column_sets_target_gender(create_flipper):
    assert create_flipper("ram,ewe\ntup,ewe,female\n")("tup ram ewe") == "ewe ewe ram"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ram,ewe\ntup,ewe\n", r"'ewe' is paired with 'ram' \(line 1\) and with 'tup' \(line 2\)"),
        ("ram,ewe\newe,doe\n", "'ewe' is paired with 'ram'"),
        ("ram,Ram\n", "line 1: conflict: 'ram' is paired with itself"),
        ("ram,ewe\nstag\n", "line 2: 'stag' is not a pair"),
        ("ram,ewe\nstag,\n", "line 2: 'stag' is not a pair"),
        ("ram,ewe,doe\n", "line 1: 'doe' follows the pair"),
        ("ram*,ewe\n", "cannot be matched"),
        ("\n# nothing\n", "contains no pairs"),
        ("feminine,masculine\n", "contains no pairs"),
    ],
)
def test_invalid_pair_file_error_states_cause(create_flipper, content, message):
    with pytest.raises(ck.InputError, match=message):
        create_flipper(content)


def test_unknown_list_error_includes_choices():
    with pytest.raises(ck.OptionError, match="default, paper"):
        ck.Flipper("en", pairs="papr")


def test_paper_list_ignores_grammar():
    flipper = ck.Flipper("en", p=1, pairs="paper")
    assert flipper("Her brave host, Stephen King, his kings, a lady") == (
        "Him brave hostess, Stephen Queen, his kings, a gentleman"
    )
    assert flipper("step-father, son-in-law") == "step-mother, daughter-in-law"


def test_five_thousand_pairs():
    words = [
        "".join("bcdfglmnrs"[int(digit)] + "a" for digit in f"{index:04}")
        for index in range(10_000)
    ]
    flipper = ck.Flipper("tr", p=1, pairs=zip(words[:5000], words[5000:], strict=True))
    assert flipper([f"{word}larından" for word in words[:5000]]) == [
        f"{word}larından" for word in words[5000:]
    ]


def test_language_requires_only_pairs(tmp_path):
    (tmp_path / "lang.toml").write_text("")
    (tmp_path / "pairs.tsv").write_text("male\tfemale\nkönig\tkönigin\n", "utf-8")
    assert ck.Flipper(tmp_path, p=1)("König und KÖNIGIN") == "Königin und KÖNIG"


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ('[[rules]]\nwhen = ["_ @nothing"]\nthen = "keep"', "@nothing is not defined"),
        ('[[rules]]\nwhen = ["a b"]\nthen = "keep"', "expected _"),
        ('[[rules]]\nwhen = ["_"]\nthen = "swap"', "then must be"),
        ('[paradigm]\nstem = ["a > stem"]', "cycle"),
        ('[paradigm]\nstem = ["a > case"]', "state case is not defined"),
    ],
)
def test_invalid_grammar_error_states_cause(tmp_path, rules, message):
    for name in ("lang.toml", "pairs.tsv"):
        shutil.copy(BUILT_IN_DIRECTORY / "en" / name, tmp_path)
    (tmp_path / "flip.toml").write_text(rules)
    with pytest.raises(ck.InputError, match=message):
        ck.Flipper(tmp_path)
