"""Write the seed inputs of each fuzz target to `corpus/`."""

import json
import struct
from pathlib import Path
from xml.sax.saxutils import escape

FUZZ_DIRECTORY = Path(__file__).parent
TESTS_DIRECTORY = FUZZ_DIRECTORY.parents[1] / "tests"
MARKUP = (
    "{{Infobox|a={{b|c}}}}'''He''' is [[a|an]] [[File:x.jpg|thumb|[[y]]]] king.<ref name=a>r</ref>"
    "<ref/><!-- c -->\n== Life ==\n{|\n|a||b\n|}\n* [http://a.b her] &amp;&nbsp;<nowiki>[[</nowiki>"
    "<math>x</math> __TOC__ [[Category:c]] (<br />; ) ''i''\n"
)
PAGE = f"<page><title>T</title><ns>0</ns><revision><text>{escape(MARKUP)}</text></revision></page>"
DUMP = f'<mediawiki><siteinfo><namespace key="6">Dosya</namespace></siteinfo>\n{PAGE}\n</mediawiki>'
RECORDS = [
    "He left.\r\n\nShe met her king.\n" + "he a " * 300,
    '{"id": [1, {"text": 2}], "text": "He \\"met\\"\\nher \\u00e7\\ud83d\\ude00"}\n{"text":null}\n',
    'id,text\n1,"He said, ""she""\nleft"\r\n2,her king\n',
    "text\tid\nHe left\t1\n",
    DUMP,
]
#: Inputs for the `records` target, after the byte that selects their format and fields.
PREFIXED_RECORDS = [
    b'\x09[\n {"text": "He", "b": "her king"},\n {"b": null, "text": "]"}\n]\n',
    b'\x01{\n "text": "He"\n}\n{\n "text": "she"\n}',
    b'\x0bTitle\nb\ttext\n1\t"She left\n2\tHe said no"\n3\t"a\tb\nc"\n',
    b'\x0e{"m": [{"text": "He"}, null, {"text": [{"text": "her"}, {"u": NaN}]}], "a": {"b": 1}}\n',
    b'\x3e[{"m": [{"text": "He", "text": "she"}], "m[].text": ["his"], "a.b": "x"}, {"m": []}]',
    b'\x1f{"a": {"b": "He"}}\n{"a.b": "she", "a": {"b": ["her"]}}\n{"a": null}\n',
    b"\x05a.b,id\nHe left,1\n,2\n",
]


def read_case_lines(pattern: str) -> list[str]:
    """Return the lines of the test case files that match `pattern`."""
    paths = sorted(TESTS_DIRECTORY.glob(pattern))
    if not paths:
        raise FileNotFoundError(f"no file in {TESTS_DIRECTORY} matches {pattern}")
    return [line for path in paths for line in path.read_text("utf-8").splitlines()]


SEEDS = {
    "flipper": [line.split("\t")[0].encode() for line in read_case_lines("flipping/cases/*.tsv")],
    "sentences": [
        json.loads(line)["text"].encode() for line in read_case_lines("corpus/cases/*.jsonl")
    ],
    "wiki": [MARKUP.encode(), PAGE.encode()],
    "vectors": [b"\4a 1 -2.5e-3\r\nnew york .5 4 \n", b"\5a " + struct.pack("<2f", 1, 2) + b"\n"],
    "records": [
        bytes([index | options]) + text.encode()
        for index, text in enumerate(RECORDS)
        for options in (0, 0x30, 0xC0)
    ]
    + PREFIXED_RECORDS,
}

if __name__ == "__main__":
    for target, inputs in SEEDS.items():
        (FUZZ_DIRECTORY / "corpus" / target).mkdir(parents=True, exist_ok=True)
        for index, content in enumerate(inputs):
            (FUZZ_DIRECTORY / "corpus" / target / f"seed-{index}").write_bytes(content)
