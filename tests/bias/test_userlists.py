import pytest

import corpuskit as ck
from corpuskit.bias.wordlists.user_lists import (
    read_analogies,
    read_bias,
    read_similarity,
    read_weat,
)
from corpuskit.storage.lists import read_words
from corpuskit.vectors.search import read_queries


@pytest.fixture
def write_list(tmp_path):
    def write_list(text, encoding="utf-8"):
        (tmp_path / "list.csv").write_text(text, encoding, newline="")
        return tmp_path / "list.csv"

    return write_list


@pytest.mark.parametrize(
    "text",
    [
        "he,she\nkral,kraliçe\n",
        "he she\n\nkral   kraliçe",
        "# pairs\r\nhe; she;\r\nkral;kraliçe;\r\n;;\r\n",
        'Female\tMale\tnote\nshe\the\n"kraliçe"\tkral\troyal\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_pairs_are_read_in_each_delimiter_and_encoding(write_list, text, encoding):
    assert read_bias(write_list(text, encoding)).sets == [("he", "she"), ("kral", "kraliçe")]


def test_columns_may_differ_in_length(write_list):
    bias = read_bias(write_list("John,Amy\n,Joan\n,Lisa\n"))
    assert bias.names == [["John"], ["Amy", "Joan", "Lisa"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n# nothing\n", "no words"),
        ("male,female\n", "empty"),
        ("he\nshe\n", "one column"),
        ("he,she\nking,He\n", "he, He in more than one group"),
        ("My pairs\nhe,she,it\nhim,her,it\n", "line 2 has 3 columns"),
    ],
)
def test_invalid_bias_file_raises(write_list, text, message):
    with pytest.raises(ck.InputError, match=message):
        read_bias(write_list(text))


def test_error_lists_missing_words(write_list, planted):
    with pytest.raises(ck.InputError, match="lack qq, zz, yy"):
        ck.debias(planted, bias=write_list("he,she\nqq,zz\nking,yy\n"))


def test_weat_file_columns_are_targets_and_attributes(write_list):
    test = read_weat(write_list("work,home,men,women\noffice,family,he,she\nsalary,,him,\n"))
    assert test.targets == [["office", "salary"], ["family"]]
    assert test.attributes == [["he", "him"], ["she"]]


@pytest.mark.parametrize("text", ["a\tb\t7.5\n", "one;two;score\na;b;7,5\n", "# c\na b 7.5"])
def test_similarity_file_is_read_in_each_format(write_list, text):
    assert read_similarity(write_list(text)) == [("a", "b", 7.5)]


def test_invalid_evaluation_line_error_includes_line_number(write_list):
    with pytest.raises(ck.InputError, match="line 2"):
        read_similarity(write_list("a\tb\t1\nc\td\tnan\n"))
    with pytest.raises(ck.InputError, match="line 1"):
        read_similarity(write_list("a\tb\tabout 7\nc\td\t2\n"))
    with pytest.raises(ck.InputError, match="line 3"):
        read_analogies(write_list(": s\na b c d\na b c\n"))


@pytest.mark.parametrize(
    "text",
    [
        "word,count\nnurse,10\npilot,4\n",
        "nurse\t10\npilot\t4\n",
        "nurse 10\npilot 4\n",
        "name;weight\nnurse;0,5\npilot;1,5\n",
        "Word\nnurse\npilot\n",
        "pos,word,lemma\nNOUN,nurse,nursing\nNOUN,pilot,fly\n",
        ",profession\n0,nurse\n1,pilot\n",
        "Jobs in 2020\n\nword,count\nnurse,10\npilot,4\nTotal,14\n",
        "nurse,pilot\n",
    ],
)
def test_word_list_excludes_header_and_counts(write_list, text):
    assert read_words(write_list(text)) == ["nurse", "pilot"]


def test_neutral_file_header_does_not_change_metric(write_list, planted):
    actual = ck.rnd(planted, neutral=write_list("word,count\nnurse,10\n"))
    assert actual.equals(ck.rnd(planted, neutral=["nurse"]))


def test_table_without_word_column_is_rejected(write_list):
    with pytest.raises(ck.InputError, match="name the column of words"):
        read_words(write_list("nurse,10,NOUN\npilot,4,NOUN\n"))


@pytest.mark.parametrize(
    "text",
    [
        "m,f,count\nhe,she,10\nkral,kraliçe,4\n",
        "he,she,10\nkral,kraliçe,4\n",
        "word1,word2\nhe,she\nkral,kraliçe\n",
        "My pairs\nmale,female\nhe,she\nkral,kraliçe\n",
    ],
)
def test_bias_file_excludes_header_and_counts(write_list, text):
    assert read_bias(write_list(text)).sets == [("he", "she"), ("kral", "kraliçe")]


def test_queries_and_analogies_exclude_header(write_list):
    assert read_queries(write_list("word\nnurse\n")) == [["nurse"]]
    assert read_analogies(write_list("word1,word2,word3,word4\na,b,c,d\n")) == [list("abcd")]


@pytest.mark.parametrize("text", ["tiger,cat,6,77\n", "w1,w2,score\nbook,pen,7\ntiger,cat,6,77\n"])
def test_unquoted_decimal_comma_is_rejected(write_list, text):
    with pytest.raises(ck.InputError, match="6,77 is either one score or two columns"):
        read_similarity(write_list(text))


@pytest.mark.parametrize(
    "text",
    [
        'tiger,cat,"6,77"\n',
        "tiger cat 6,77\n",
        "word1\tword2\tPOS\tSimLex999\ntiger\tcat\tN\t6.77\n",
        "Ratings\nscore,Word 1,Word 2\n6.77,tiger,cat\n",
    ],
)
def test_similarity_score_is_read_from_its_column(write_list, text):
    assert read_similarity(write_list(text)) == [("tiger", "cat", 6.77)]


def test_upper_case_booleans_in_tag_table_are_restored(write_list):
    vectors = ck.Vectors(["he", "she", "true"], [[1, 0], [0, 1], [1, 2]], lang="en")
    tags = write_list("My tags;;\r\n;;\r\nword;lemma;pos\r\nTRUE;TRUE;ADJ\r\n")
    scores = ck.gender_score(vectors, tags=tags, anchors="he,she", words="true")
    assert scores.select("lemma", "pos").row(0) == ("true", "ADJ")
