"""List the words that name a person without a given name, from the contexts in a corpus.

    python scripts/extract_surnames.py LANG CORPUS.txt

A word is listed if it often ends a name that starts with a known given name, rarely occurs in
lower case, and rarely occurs in the contexts of a place or an adjective.
"""

import re
import sys
from collections import Counter
from pathlib import Path

from corpuskit.text.language import load_language

MIN_FULL_NAME_COUNT, MIN_FULL_NAME_PROPORTION = 3, 0.02
MAX_LOWERCASE_PROPORTION, MAX_NON_PERSON_PROPORTION = 0.05, 0.15
CAPITALIZED = r"[A-ZÇĞİÖŞÜ][^\W\d_]{2,}"
NON_PERSON_PATTERNS = {
    "en": rf"\b(?:[Tt]he|[Ii]n|at|near|an?) ({CAPITALIZED})",
    "tr": rf"\b({CAPITALIZED})(?:['’]n?[dt][ae]\b| (?:şehr|kent|ilçe|eyalet|bölge))",
}
HEADER = """\
# Surnames that are rarely another word or a place; `flip --skip-named` detects them.
# Made by scripts/extract_surnames.py from context counts in the {name} Wikipedia, by Wikipedia
# contributors (CC BY-SA). It holds no running text.
surname
"""


def main() -> None:
    """Write `surnames.tsv` to the language's directory."""
    language, text = load_language(sys.argv[1]), Path(sys.argv[2]).read_text(encoding="utf-8")
    given_names = {row["name"] for row in language.read_table("mention-names.tsv")}
    full_name_counts = Counter(
        surname
        for name, surname in re.findall(
            rf"({CAPITALIZED}) (?=(?:[A-Z]\. )?({CAPITALIZED})\b(?! [A-ZÇĞİÖŞÜ]))", text
        )
        if name in given_names
    )
    word_counts = Counter(re.findall(r"\w+", text))
    non_person_counts = Counter(re.findall(NON_PERSON_PATTERNS[language.code], text))
    surnames = sorted(
        word
        for word, count in full_name_counts.items()
        if count >= max(MIN_FULL_NAME_COUNT, MIN_FULL_NAME_PROPORTION * word_counts[word])
        and word_counts[language.lower(word)] <= MAX_LOWERCASE_PROPORTION * word_counts[word]
        and non_person_counts[word]
        <= min(count, max(1, MAX_NON_PERSON_PROPORTION * word_counts[word]))
        and not word.isupper()
    )
    (language.directory / "surnames.tsv").write_text(
        HEADER.format(name=language.name) + "\n".join(surnames) + "\n", encoding="utf-8"
    )


if __name__ == "__main__":
    main()
