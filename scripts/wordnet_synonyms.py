"""Fill the `related` column of the English professions with plurals and WordNet synonyms.

python scripts/wordnet_synonyms.py /usr/share/wordnet langs/en/professions.tsv
"""

import re
import sys
from collections import defaultdict
from pathlib import Path


def read_noun_synonyms(wordnet_directory: Path) -> dict[str, set[str]]:
    """Map each noun to the single-word, lowercase members of its synsets."""
    synonyms = defaultdict(set)
    for line in (wordnet_directory / "data.noun").read_text(encoding="utf-8").splitlines():
        if not line.startswith(" "):
            fields = line.lower().split()
            members = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
            for member in members:
                synonyms[member].update(word for word in members if "_" not in word)
    return synonyms


def pluralize_noun(noun: str) -> str:
    """Return the plural of a profession noun."""
    for pattern, replacement in (
        ("man$", "men"),
        ("wife$", "wives"),
        ("(?<=[^aeiou])y$", "ies"),
        ("(s|x|sh|ch)$", r"\1es"),
    ):
        if re.search(pattern, noun):
            return re.sub(pattern, replacement, noun)
    return noun + "s"


def main(wordnet_directory: Path, table_path: Path) -> None:
    """Rewrite `table_path` in place, keeping its comments and header."""
    synonyms = read_noun_synonyms(wordnet_directory)
    lines = table_path.read_text(encoding="utf-8").splitlines()
    start = lines.index("word\trelated") + 1
    for index, line in enumerate(lines[start:], start):
        word = line.partition("\t")[0]
        related = [pluralize_noun(word), *sorted(synonyms[word] - {word})]
        lines[index] = f"{word}\t{' '.join(related)}"
    table_path.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
