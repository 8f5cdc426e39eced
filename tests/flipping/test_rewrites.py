import random
import shutil

import pytest

import corpuskit as ck
from corpuskit.flipping.mentions import create_scanner
from corpuskit.text.language import load_language

FLIPPER = ck.Flipper("en", p=1)
NAME_FLIPPERS = {lang: ck.Flipper(lang, p=1, names=True) for lang in ("en", "tr")}


def parse_case(case):
    """Split `text -> expected`. A case without an arrow must stay unchanged."""
    text, _, expected = case.partition(" -> ")
    return text, expected or text


@pytest.mark.parametrize(
    "case",
    [
        "Lord and Lady Ashby -> Lady and Lord Ashby",
        "the lords and ladies -> the ladies and lords",
        "Ladies and gentlemen -> Gentlemen and ladies",
        "the lady of the manor -> the lord of the manor",
        "an old lady and the First Lady -> an old gentleman and the First Gentleman",
        "the host and hostess -> the hostess and host",
        "the count and countess -> the countess and count",
        "The Countess and the Count came. -> The Count and the Countess came.",
        "our hosts or hostesses -> our hostesses or hosts",
        "the master and his mistress -> the mistress and her master",
        "an author and actress -> an author and actor",
        "The host will count the votes.",
        "They found her very helpful. -> They found him very helpful.",
        "They found her very helpful notes. -> They found his very helpful notes.",
        "They charged her 2,000 dollars. -> They charged him 2,000 dollars.",
        "They counted her 2,000 books. -> They counted his 2,000 books.",
        "They went to her often. -> They went to him often.",
        "His was the last word. -> Hers was the last word.",
        "A friend of his came. -> A friend of hers came.",
        "A friend of his called me. -> A friend of hers called me.",
        "a friend of his late father -> a friend of her late mother",
        "His will was read. -> Her will was read.",
        "the earl and the viscount -> the countess and the viscountess",
        "the second Countess -> the second Earl",
        "Earl Warren met Guy Fawkes at Notre Dame.",
        "Dame Judi Dench met Sir Walter Scott. -> Sir Judi Dench met Dame Walter Scott.",
        "Yes, sir. -> Yes, madam.",
        "A guy saw the fishermen. -> A girl saw the fisherwomen.",
        "Thank you guys.",
        "a maternal uncle, a feminine voice -> a paternal aunt, a masculine voice",
        "maternal mortality and a feminine noun",
        "Best Actor went to a Welsh Baron. -> Best Actress went to a Welsh Baroness.",
        "witch-hazel, a witch doctor and a monk seal",
        "Miss Piggy met Mr. Bean and Father Christmas.",
    ],
)
def test_rewrite_matches_expected_text(case):
    text, expected = parse_case(case)
    assert FLIPPER(text) == expected


@pytest.mark.parametrize(
    ("lang", "case"),
    [
        ("en", "after the Norman conquest"),
        ("en", "We played Mario Kart."),
        ("en", "It is in the book of Daniel."),
        ("en", "in the state of Victoria"),
        ("en", "They met at the Robert Koch Institute."),
        ("en", 'They saw "Annie Hall" twice.'),
        ("en", "John Dewey taught. -> Elizabeth Dewey taught."),
        ("en", "Later, Dewey taught."),
        ("en", "a book by Thorstein Edgar"),
        ("en", "with President John Adams -> with President Elizabeth Adams"),
        ("en", "Lady Mary Ashby met Sir John. -> Lord James Ashby met Dame Elizabeth."),
        ("tr", "Muharrem ayı geldi."),
        ("tr", "Dün İdil Nehri taştı."),
        ("tr", "Mehmet Akif Kültür Merkezi açıldı."),
        ("tr", "Başkent Ulan Batur'da kar var."),
        ("tr", "Dün Başbakan Kemal geldi. -> Dün Başbakan Ayşe geldi."),
    ],
)
def test_names_changes_only_given_names_of_people(lang, case):
    text, expected = parse_case(case)
    assert NAME_FLIPPERS[lang](text) == expected


def test_unmarked_word_follows_target_gender():
    assert ck.Flipper("en", p=1, to="male")("host and hostess") == "host and host"
    assert ck.Flipper("en", p=1, to="female")("host and hostess") == "hostess and hostess"


def test_custom_two_way_pair_flips_unmarked_word():
    assert ck.Flipper("en", p=1, pairs=[("host", "hostess")])("the host") == "the hostess"


def test_adjectives_and_unmarked_words_are_not_mentions():
    scanner = create_scanner(load_language("en"))
    assert scanner.find_mentions(b"a maternal, feminine host and hostess") == []


@pytest.mark.parametrize(
    "row", ["token\tword\tzz", "unit\t1 2 3", "offsets\t-128", "bias", "weights\t1"]
)
def test_malformed_context_model_error_reports_line_number(tmp_path, row):
    for name in ("lang.toml", "flip.toml", "pairs.tsv"):
        shutil.copy(load_language("en").path(name), tmp_path)
    (tmp_path / "context-model.tsv").write_text(f"offsets\t1\n{row}\n")
    with pytest.raises(ck.InputError, match=r"context-model\.tsv: line 2"):
        ck.Flipper(tmp_path)


def test_mutated_context_model_loads_or_raises(tmp_path):
    (tmp_path / "lang.toml").write_text('name = "Test"\n')
    (tmp_path / "pairs.tsv").write_text("male\tfemale\nhis\ther\n")
    (tmp_path / "flip.toml").write_text('[[rules]]\nwhen = ["_"]\nthen = "predict him"\n')
    model = f"offsets\t-1\nbias\t0.5\nunit\t{' '.join('1' * 14)}\ntoken\t*s\t{'7f' * 12}\n"
    generator, outcomes = random.Random(0), set()
    for _ in range(200):
        start = generator.randrange(len(model))
        insertion = generator.choice(["", "\t", "\n", " ", "9", "-", "é", "nan", model])
        mutated = model[:start] + insertion + model[start + generator.randrange(3) :]
        (tmp_path / "context-model.tsv").write_text(mutated, "utf-8")
        try:
            outcomes.add(ck.Flipper(tmp_path, p=1)("sees her ½"))
        except ck.InputError:
            outcomes.add("error")
    assert {"error", "sees him ½"} <= outcomes <= {"error", "sees him ½", "sees his ½"}
