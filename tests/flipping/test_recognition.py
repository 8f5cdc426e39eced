"""Mentions in wrapped, marked-up, upper-case and folded text, and words that are not mentions."""

import textwrap
from pathlib import Path

import pytest

import corpuskit as ck

FLIPPERS = {lang: ck.Flipper(lang, p=1) for lang in ("en", "tr")}


def parse_cases(lang, *cases):
    """Each case is `input -> expected`, or an input that must not change."""
    return [(lang, case.split(" -> ")[0], case.split(" -> ")[-1]) for case in cases]


def parametrize_cases(*cases):
    return pytest.mark.parametrize(("lang", "text", "expected"), cases)


@parametrize_cases(
    *parse_cases(
        "en",
        "She sold her\nboat and his\ncoat. The per-\nson left."
        " -> He sold his\nboat and her\ncoat. The per-\nson left.",
        "She sold her \r\n    boat. -> He sold his \r\n    boat.",
        "> She sold her\n> boat. -> > He sold his\n> boat.",
        "// She sold her\n// boat. -> // He sold his\n// boat.",
        "Her moth-\ner hurt her-\nself. -> His fath-\ner hurt him-\nself.",
        "Her half-\nbrother, her son-\nin-law -> His half-\nsister, his daughter-\nin-law",
        "They told her every-\nthing. -> They told him every-\nthing.",
        "The man-\nager of the king-\ndom read his-\ntory in Ger-\nman, he-\nroically.",
        "A brother-\nhood met Spider-\nMan and a per\xad\nson.",
        "I thank her\n\nBooks help her\nwin. -> I thank him\n\nBooks help him\nwin.",
        "# For her\nBooks by her\nson -> # For him\nBooks by his\ndaughter",
        "1. Thank her\n2. Sell her\nboat -> 1. Thank him\n2. Sell his\nboat",
        "Ann: I saw her\nBob: Not her\ndog? -> Ann: I saw him\nBob: Not his\ndog?",
    ),
    *parse_cases(
        "tr",
        "Erkek\nkardeşi ve dayım\nda geldi. -> Kız\nkardeşi ve teyzem\nde geldi.",
        "Ka-\ndınlar ve anne-\nsi geldi. -> Er-\nkekler ve baba-\nsı geldi.",
        "Kız-\ngın al-\nbay kral-\nlığı gör-\ndük.",
        "erkek kar-\ndeşi, iş adamı-\nbürokrat -> kız kar-\ndeşi, iş kadını-\nbürokrat",
        "Anne-\nbaba kız-\ngındı. -> Baba-\nanne kız-\ngındı.",
    ),
)
def test_line_break_does_not_end_context(lang, text, expected):
    assert FLIPPERS[lang](text) == expected


@pytest.mark.parametrize("width", [1, 12, 25])
@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
@pytest.mark.parametrize("lang", FLIPPERS)
def test_line_wrapping_does_not_change_flipped_words(width, line_break, lang):
    rows = (Path(__file__).parent / f"cases/flip-{lang}.tsv").read_text("utf-8").splitlines()
    for text, expected in (row.split("\t")[:2] for row in rows[1:]):
        lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
        flipped_lines = FLIPPERS[lang](line_break.join(lines)).split(line_break)
        assert (" ".join(flipped_lines), len(flipped_lines)) == (expected, len(lines))


def test_phrase_of_another_length_keeps_its_line_break():
    flipper = ck.Flipper(
        "en", p=1, pairs=[("best man", "maid of honour"), ("wizard", "enchantress")]
    )
    assert flipper("the best\nman, a\nwizard") == "the maid\nof honour, an\nenchantress"
    assert flipper("the maid of\nhonour") == "the best\nman"
    assert flipper(b"best \xffman") == b"maid \xffof honour"


@parametrize_cases(
    *parse_cases(
        "en",
        "her <b>book</b> -> his <b>book</b>",
        '<a href="/a">her</a> <em>book</em> -> <a href="/a">his</a> <em>book</em>',
        "**her** letter -> **his** letter",
        "her _own_ book -> his _own_ book",
        "his *new* ~~old~~ book -> her *new* ~~old~~ book",
        "her&nbsp;book, his&#160;pen -> his&nbsp;book, her&#160;pen",
        "up [his] alley -> up [her] alley",
        "up (his) alley -> up (her) alley",
        "her[citation needed] <!-- a --> book -> his[citation needed] <!-- a --> book",
        "[her](https://example.org/a) book -> [his](https://example.org/a) book",
        "[[her]] book and her ''pen'' -> [[his]] book and his ''pen''",
        "[b]her[/b] book -> [b]his[/b] book",
        "her \\emph{own} and \\textbf{his} book -> his \\emph{own} and \\textbf{her} book",
        "her `main` branch -> his `main` branch",
        "her &quot;new&quot; book -> his &quot;new&quot; book",
        "<li>It is his</li><li>Books</li> -> <li>It is hers</li><li>Books</li>",
        "the Isle of <i>Man</i> and **Burger** King",
        "<b>T</b>he end",
    ),
    *parse_cases(
        "tr",
        "**dayım** da -> **teyzem** de",
        "erkek <b>kardeşi</b> -> kız <b>kardeşi</b>",
        "**Kraliçe**'nin tacı -> **Kral**'ın tacı",
        "<b>Kral</b>’a da -> <b>Kraliçe</b>’ye de",
    ),
)
def test_markup_does_not_end_context(lang, text, expected):
    assert FLIPPERS[lang](text) == expected


@pytest.mark.parametrize(
    "code",
    [
        "def f(self, father, mother):",
        "self.mother_name = mother",
        "self.father",
        'lang="he"',
        "{father}",
        "{{ father }}",
        "%(king)s",
        "$king",
        "--king",
        "/home/king/he.png",
        "C:\\Users\\king\\notes",
        "~/king",
        "src/king/main.c",
        "docs/her",
        "%king%",
        "his-photo.jpg",
        "example.de/his-page",
        "[x](docs/her/a.md)",
        "`the king`",
        "``a `king` b``",
        "<code>the old king</code>",
        '<img alt="the old king">',
        "print(king)",
    ],
)
def test_inline_code_is_unchanged(code):
    assert FLIPPERS["en"](code) == code
    assert FLIPPERS["en"](f"He typed {code} for her son.") == f"She typed {code} for his daughter."


@pytest.mark.parametrize(
    "code",
    [
        "```\nthe king is here\n\nhe left\n```",
        "```text\nthe king is here\n\n```",
        "~~~\nthe king is here\n~~~",
        "````\n```\nhe\n```\nthe king is here\n````",
        "<pre>\nthe king is here\n</pre>",
        "import king\nfrom queen import prince",
        "for son in sons:\n    if not son:\n        return father or mother",
        "class King(Man):\n    wife: Queen\n    names = [\n        father,\n        mother,\n    ]",
        "void link(Person father, Person mother) {\n    Person son;\n}",
        "const king = kings.find((he) => he.crowned);",
        "SELECT father, mother FROM people WHERE son > 1",
        '{"gender": "male", "role": "king"}',
        "$ man grep",
    ],
)
@pytest.mark.parametrize("separator", ["\n", "\n\n"])
def test_code_block_is_unchanged(code, separator):
    paragraphs = ["He wrote this:", code, "His son read it.", code, "She left."]
    expected = ["She wrote this:", code, "Her daughter read it.", code, "He left."]
    assert FLIPPERS["en"](separator.join(paragraphs)) == separator.join(expected)


@parametrize_cases(
    *parse_cases(
        "en",
        "he/she and father/son -> she/he and mother/daughter",
        "the actor(s) -> the actress(s)",
        "It rained.he left -> It rained.she left",
        "``He left,'' and ``she came'' -> ``She left,'' and ``he came''",
        "`He left,' and `she came' -> `She left,' and `he came'",
        "for his wife: -> for her husband:",
        "The king[1] -> The queen[1]",
        "== King == -> == Queen ==",
        '<p class="a">he left</p> -> <p class="a">she left</p>',
    )
)
def test_prose_that_resembles_code_flips(lang, text, expected):
    assert FLIPPERS[lang](text) == expected


@parametrize_cases(
    *parse_cases(
        "en",
        "HER-2",
        "HER2/neu and HER/neu",
        "a His-tag",
        "Heinkel He 111",
        "helium (He)",
        "He-3 and He, Ne, Ar",
        "the man page",
        "man the pumps",
        "They must man the old guns.",
        "data steward",
        "a male connector",
        "the setup wizard",
        "Data steward, give the man the pumps. -> Data steward, give the woman the pumps.",
    ),
    *parse_cases(
        "tr",
        "tek adam rejimi",
        "kardan adam",
        "Muharrem Erkek",
        "Söz Sayın Erkek'te.",
        "Genç erkek, tek adam dedi. -> Genç kadın, tek adam dedi.",
    ),
)
def test_other_senses_are_unchanged(lang, text, expected):
    assert FLIPPERS[lang](text) == expected


@parametrize_cases(
    *parse_cases(
        "en",
        "ISLE OF MAN",
        "WE ATE AT BURGER KING",
        "STEPHEN KING",
        "MARTIN LUTHER KING",
        "KING GEORGE SPOKE",
        "DUKE UNIVERSITY",
        "SPIDER-MAN",
        "KING'S CROSS",
        "IN GOD WE TRUST",
        "THE KING SAW HIS SON ON THE ISLE OF MAN -> THE QUEEN SAW HER DAUGHTER ON THE ISLE OF MAN",
    ),
    *parse_cases(
        "tr",
        "AHMET BEY",
        "AYŞE HANIM'A SORDUM",
        "KIZ KULESİ",
        "KRALİÇE ELIZABETH",
        "PAMUK PRENSES",
        "DÜNYA KADINLAR GÜNÜ",
        "DOKTOR BEY VE AHMET BEY -> DOKTOR HANIM VE AHMET BEY",
    ),
)
def test_exclusion_rules_apply_to_uppercase_text(lang, text, expected):
    assert FLIPPERS[lang](text) == expected


@parametrize_cases(
    *parse_cases(
        "tr",
        "Kadin geldi. Erkek geldi. -> Erkek geldi. Kadın geldi.",
        "Kadýnlar -> Erkekler",
        "kadýnýn -> erkeðin",
        "erkegin -> kadinin",
        "ANNESI -> BABASI",
        "KRALIÇE -> KRAL",
        "erkek arkadasi -> kiz arkadasi",
        "kiz arkadasi -> erkek arkadasi",
        "is adamlari -> is kadinlari",
        "kiz ogrenci -> erkek ogrenci",
        "Kralice'nin oglu da -> Kral'in kizi da",
        "dayim da mi -> teyzem de mi",
        "cari, bayi, Duke, Kiz Kulesi, kadin -> cari, bayi, Duke, Kiz Kulesi, erkek",
    )
)
def test_folded_spelling_is_recognized(lang, text, expected):
    assert FLIPPERS[lang](text) == expected


def test_folding_table_of_unequal_lengths_raises(tmp_path):
    (tmp_path / "lang.toml").write_text('folding = [{letters = "éè", substitutes = "e"}]', "utf-8")
    with pytest.raises(ck.InputError, match="must have the same length"):
        ck.Flipper(tmp_path)


@pytest.mark.parametrize("apostrophe", "´`‘′")
def test_other_apostrophes_attach_a_suffix(apostrophe):
    text = "Kraliçe'nin tacı, Kral'a".replace("'", apostrophe)
    assert FLIPPERS["tr"](text) == "Kral'ın tacı, Kraliçe'ye".replace("'", apostrophe)
    assert ck.Tokenizer("tr")(text) == ["kraliçe'nin", "tacı", "kral'a"]


@pytest.mark.parametrize("address", ["www.example.com'da", "ali@example.org’a", "example.com´un"])
def test_suffix_belongs_to_address(address):
    assert ck.Tokenizer("tr")(f"Yazı {address} var.") == ["yazı", "var"]
