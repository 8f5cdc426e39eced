import os
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

import corpuskit as ck
from corpuskit.runtime.resources import ResourceConfig
from corpuskit.tagging import workers
from corpuskit.tagging.models import find_model
from corpuskit.tagging.tag_counts import PipelineConfig, select_most_frequent_tags
from corpuskit.text.language import load_language

TEXT = "Bu yaz bitti. Bu yaz geldi. Bu kitaplar geldi.\nBu işçiler okudu. Bu ev yaz.\n"


def index_by_word(frame):
    return {word: tuple(values) for word, *values in frame.rows()}


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text(TEXT, "utf-8")
    return path


def test_word_gets_most_frequent_tag_in_context(corpus, turkish_model):
    tags = ck.tag(corpus, lang="tr", model=turkish_model)
    assert tags.columns == ["word", "lemma", "pos", "count"]
    assert index_by_word(tags)["yaz"] == ("yaz", "NOUN", 3)
    assert index_by_word(tags)["işçiler"] == ("işçi", "NOUN", 1)
    assert tags.select("word", "count").rows() == ck.count_vocab(corpus, lang="tr").rows()


def test_top_and_keep_case_apply_to_single_pass_source(turkish_model):
    tags = ck.tag(ck.texts(iter([TEXT])), lang="tr", model=turkish_model, top=2, keep_case=True)
    assert tags.rows() == [("Bu", "Bu", "DET", 5), ("yaz", "yaz", "NOUN", 3)]


def test_tag_is_selected_before_lemma_and_ties_are_order_independent():
    tag_counts = [(("a", "VERB", "x"), 3), (("a", "NOUN", "z"), 2), (("a", "NOUN", "y"), 2)]
    for ordering in (tag_counts, tag_counts[::-1]):
        assert select_most_frequent_tags(Counter(dict(ordering)), ["a", "b"]) == (
            ["y", "b"],
            ["NOUN", "X"],
        )


def test_words_that_spacy_tokenizes_differently_use_head_token(english_model):
    text = "The co-workers don't know the woman's children. Dr. Smith saw 3.5 mice."
    tags = index_by_word(ck.tag(ck.texts([text]), lang="en", model=english_model))
    assert tags["co-workers"][:2] == ("co-worker", "NOUN")
    assert tags["don't"][:2] == ("do", "AUX")
    assert tags["children"][:2] == ("child", "NOUN")
    assert tags["dr"][:2] == ("dr", "PROPN")
    assert tags["saw"][:2] == ("see", "VERB")
    assert tags["3.5"][1] == "NUM"


@pytest.mark.parametrize(
    ("content", "counts"),
    [
        ("kitaplar\nİşçiler\n1,5\n", [None] * 3),
        ("kitaplar\t9\nİşçiler\t4\n1,5\t2\n", [9, 4, 2]),
        ("kitaplar 9\nİşçiler 4\n1,5 2\n", [9, 4, 2]),
        ('\ufeffWord;Count\r\nkitaplar;9\r\n\r\nİşçiler;4\r\n"1,5";2', [9, 4, 2]),
        ('word,count\nkitaplar,9\nİşçiler,4\n"1,5",2\n', [9, 4, 2]),
    ],
)
def test_word_list_order_spelling_and_counts_are_preserved(
    tmp_path, turkish_model, content, counts
):
    (tmp_path / "list").write_bytes(content.encode())
    tags = ck.tag(tmp_path / "list", word_list=True, lang="tr", model=turkish_model)
    assert tags["word"].to_list() == ["kitaplar", "İşçiler", "1,5"]
    assert tags["count"].to_list() == counts
    assert tags["lemma"][0] == "kitap"


def test_word_list_rejects_corpus_text(corpus, turkish_model):
    with pytest.raises(ck.InputError, match=r"line 1: .* omit word_list"):
        ck.tag(corpus, word_list=True, lang="tr", model=turkish_model)


def test_command_reads_word_list_from_stdin(run_cli, turkish_model):
    result = run_cli(
        "tag", "-", "--word-list", "--lang", "tr", "--model", turkish_model, stdin="evler\t7"
    )
    assert result.out.splitlines()[0] == "word\tlemma\tpos\tcount"
    assert result.out.splitlines()[1].split("\t")[:2] == ["evler", "ev"]


def test_merged_shards_match_unsharded_output(corpus, turkish_model, tmp_path):
    options = {"lang": "tr", "model": turkish_model, "min_count": 2}
    paths = [tmp_path / f"shard{index}" for index in range(3)]
    for index, path in enumerate(paths):
        ck.tag(corpus, path, shard=f"{index}/3", **options)
    assert ck.merge(paths).equals(ck.tag(corpus, **options))


def test_output_cannot_replace_input(tmp_path, turkish_model):
    path = tmp_path / "words.tsv"
    path.write_text("ev\n")
    with pytest.raises(ck.InputError, match="would replace the input"):
        ck.tag(path, path, word_list=True, lang="tr", model=turkish_model)
    assert path.read_text() == "ev\n"


@pytest.fixture
def pipeline_config(turkish_model):
    language = load_language("tr")
    return PipelineConfig(model=find_model(turkish_model, language), language=language)


def test_worker_counts_match_single_process(pipeline_config, monkeypatch, tmp_path):
    monkeypatch.setattr(workers, "_BATCH_CHARACTER_COUNT", 1)
    # No process may import from the working directory.
    monkeypatch.chdir(tmp_path)
    (tmp_path / "signal.py").write_text("open('imported', 'w').close()")
    texts = TEXT.splitlines() * 10
    expected, actual = (
        workers.count_tags(texts, pipeline_config, ResourceConfig(threads=count, memory=1 << 32))
        for count in (1, 2)
    )
    assert actual == expected
    assert actual["bu", "DET", "bu"] == 50
    assert not (tmp_path / "imported").exists()


def test_terminated_worker_raises_input_error(pipeline_config):
    with (
        pytest.raises(ck.InputError, match="tagging process terminated"),
        workers._start_pool(pipeline_config, 1) as pool,
    ):
        pool.submit(os._exit, 1).result()


def read_process_file(pid, name):
    """Return a file of `/proc/PID`. `cmdline` is empty after the process has exited."""
    try:
        return Path(f"/proc/{pid}/{name}").read_text()
    except OSError:
        return ""


def wait_until(predicate, timeout=60):
    deadline = time.monotonic() + timeout
    while not predicate():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.skipif(sys.platform != "linux", reason="finds the workers in /proc")
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_workers_need_no_main_guard_and_exit_with_parent(tmp_path, turkish_model, signal_number):
    script = tmp_path / "script.py"
    script.write_text(
        "import corpuskit as ck\n"
        "print('started', flush=True)\n"
        "words = map(str, range(500_000))\n"
        f"ck.tag_words(words, lang='tr', model={str(turkish_model)!r}, threads=2)"
    )
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, script], stdout=pipe, stderr=pipe) as process:

        def list_children():
            assert process.poll() is None, process.stderr.read()
            return read_process_file(process.pid, f"task/{process.pid}/children").split()

        def is_worker(pid):
            return "LokyProcess" in read_process_file(pid, "cmdline")

        wait_until(lambda: any(map(is_worker, list_children())))
        time.sleep(0.5)
        child_pids = list_children()
        process.send_signal(signal_number)
        stdout, stderr = process.communicate(timeout=60)
    assert stdout == b"started\n"
    assert signal_number == signal.SIGKILL or stderr.strip().endswith(b"KeyboardInterrupt")
    wait_until(lambda: not any(read_process_file(pid, "cmdline") for pid in child_pids), timeout=5)


def test_output_cannot_replace_tagger_file(turkish_model):
    original_bytes = (turkish_model / "meta.json").read_bytes()
    with pytest.raises(ck.InputError, match="a file of the input"):
        ck.tag(ck.texts(["Bu ev."]), turkish_model / "meta.json", lang="tr", model=turkish_model)
    assert (turkish_model / "meta.json").read_bytes() == original_bytes


@pytest.mark.parametrize("words", ["nurse", b"nurse", Path("words.txt")])
def test_tag_words_rejects_a_single_value(words):
    with pytest.raises(ck.OptionError, match="words must be a list of words, got the single value"):
        ck.tag_words(words, lang="en")


def test_tag_words_rejects_an_element_that_is_not_a_string():
    with pytest.raises(ck.OptionError, match="words must contain only strings, got None"):
        ck.tag_words(["nurse", None], lang="en")


def test_keep_case_applies_to_a_word_list(tmp_path):
    (tmp_path / "list").write_text("London\n")
    for keep_case, expected in ((False, "london"), (True, "London")):
        tags = ck.tag(tmp_path / "list", word_list=True, lang="en", keep_case=keep_case)
        assert tags["lemma"].to_list() == [expected]


CORPUS_ONLY_OPTIONS = {
    "per_word": 5,
    "top": 10,
    "shard": "0/2",
    "input_format": "csv",
    "field": "body",
    "encoding": "windows-1254",
    "wrapped": True,
    "limit": "1MB",
    "skip_bad": True,
    "tmp": ".",
    "cluster": "unused",
    "checkpoint": "1GB",
}


@pytest.mark.parametrize(("name", "value"), CORPUS_ONLY_OPTIONS.items())
def test_word_list_rejects_corpus_option(corpus, name, value):
    with pytest.raises(ck.OptionError, match=f"{name} applies to a corpus .* with word_list"):
        ck.tag(corpus, word_list=True, lang="tr", **{name: value})


def test_word_list_rejects_unknown_keyword(corpus):
    with pytest.raises(TypeError, match="unexpected keyword argument 'keepcase'"):
        ck.tag(corpus, word_list=True, lang="tr", keepcase=True)


@pytest.mark.parametrize("option", [{"per_word": 1}, {"min_count": 2}, {"top": 2}])
def test_sampling_option_changes_sample_size(corpus, turkish_model, caplog, option):
    messages = []
    for options in ({}, option):
        with caplog.at_level("INFO", "corpuskit"):
            ck.tag(corpus, lang="tr", model=turkish_model, **options)
        messages.append([text for text in caplog.messages if text.startswith("Tagging")][-1])
    assert messages[0] != messages[1]
