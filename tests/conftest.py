import importlib.util
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

REPOSITORY_ROOT = Path(__file__).parents[1]
SAMPLE_SENTENCES = [
    "She gave him the keys to her car.",
    "The king's men met Dr. Amari at 6 p.m. today.",
    "He or she may write to help@example.org.",
    "“Is it his?” asked the waitress, who was Zoë's aunt.",
    "It rained all night, and the river rose by 2.5 m.",
    "Their mother and the boy were in the garden!",
]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def require_resource():
    """Return a function that skips the test if a resource is missing, or fails it in CI."""

    def check_resource(resource, description):
        if not resource:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"requires {description}")
        return resource

    return check_resource


@pytest.fixture(scope="session")
def data_directory(require_resource):
    """The directory of real corpora, treebanks and vectors, in the parent of the checkout."""
    directory = REPOSITORY_ROOT.parent / "shared" / "data"
    require_resource(directory.is_dir(), directory)
    return directory


@pytest.fixture(scope="session")
def english_model(require_resource):
    require_resource(
        importlib.util.find_spec("en_core_web_sm"), "the spaCy pipeline en_core_web_sm"
    )
    return "en_core_web_sm"


@pytest.fixture(scope="session")
def gensim():
    if sys.version_info >= (3, 14):
        return pytest.importorskip("gensim", reason="gensim does not build for this Python")
    return importlib.import_module("gensim")


@pytest.fixture(scope="session")
def run_cli():
    """Return a function that runs the CLI and asserts its exit status and error format."""

    def run_command(*arguments, stdin=b"", status=0, **options):
        command = [sys.executable, "-m", "corpuskit", *map(str, arguments)]
        stdin = stdin.encode() if isinstance(stdin, str) else stdin
        result = subprocess.run(command, input=stdin, capture_output=True, **options)
        result.out = result.stdout.decode(errors="surrogateescape")
        result.err = result.stderr.decode(errors="replace")
        assert "Traceback" not in result.err, result.err
        assert result.returncode == status, result.err
        if status in (1, 2):
            assert result.err.splitlines()[-1].startswith("error: "), result.err
        return result

    return run_command


@pytest.fixture(scope="session")
def treebank(tmp_path_factory):
    """A tiny Turkish treebank, in which `yaz` is a noun after `bu` and otherwise a verb."""
    nouns = {"kitap": "kitaplar", "kadın": "kadınlar", "ev": "evler", "işçi": "işçiler"}
    verbs = {"geldi": "gel", "bitti": "bit", "yaz": "yaz", "okudu": "oku"}
    subjects = [(form, lemma) for lemma, plural in nouns.items() for form in (lemma, plural)]
    sentences = [
        [("Bu", "bu", "DET", 2), (noun, lemma, "NOUN", 3), (verb, stem, "VERB", 0)]
        for noun, lemma in [*subjects, ("yaz", "yaz")]
        for verb, stem in verbs.items()
    ]
    lines = []
    for sentence in sentences * 8:
        for number, (form, lemma, pos, head) in enumerate([*sentence, (".", ".", "PUNCT", 3)], 1):
            relation = {"DET": "det", "NOUN": "nsubj", "VERB": "root", "PUNCT": "punct"}[pos]
            morph = "Number=Plur" if form.endswith(("lar", "ler")) else "_"
            lines.append(f"{number}\t{form}\t{lemma}\t{pos}\t_\t{morph}\t{head}\t{relation}\t_\t_")
        lines.append("")
    path = tmp_path_factory.mktemp("treebank") / "tiny.conllu"
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path


@pytest.fixture(scope="session")
def turkish_model(treebank):
    """The directory of a tagger trained on `treebank`."""
    import corpuskit as ck

    directory = treebank.parent / "tagger"
    ck.train_tagger(treebank, directory, dev=treebank, lang="tr", epochs=10)
    return directory


@pytest.fixture(scope="session")
def sample_lines():
    """English lines with a growing vocabulary; empty lines delimit documents."""
    rng = random.Random(0)
    return [
        " ".join(rng.choices(SAMPLE_SENTENCES, k=rng.randint(1, 3)))
        + f" The w{rng.randrange(index + 1)} fell."
        if index % 7 != 6
        else ""
        for index in range(600)
    ]


@pytest.fixture
def text_path(sample_lines, tmp_path):
    path = tmp_path / "text.txt"
    path.write_bytes("".join(f"{line}\n" for line in sample_lines).encode())
    return path


@pytest.fixture
def read_output(tmp_path):
    """Return a function that runs a job into a file and returns the bytes of that file."""

    def run_job(function, source, name="out.data", **options):
        function(source, tmp_path / name, **options)
        return (tmp_path / name).read_bytes()

    return run_job
