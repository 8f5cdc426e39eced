import os
import threading
import time

import pytest
from distributed import Client, LocalCluster

import corpuskit as ck
from corpuskit.corpus.sample import sample_sentences
from corpuskit.io.readers.corpus import open_corpus


@pytest.fixture(scope="module")
def client():
    # Without a host, Dask would probe a public address to determine the local address.
    local_options = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **local_options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize("function", [ck.flip, ck.split_sentences, ck.count_vocab, ck.pmi_bias])
def test_cluster_output_equals_local_output(function, client, text_path, read_output):
    name = "out.tsv" if function is ck.pmi_bias else "out.txt"
    assert read_output(function, text_path, name, cluster=client) == read_output(
        function, text_path, name
    )


@pytest.mark.parametrize("per_document", [False, True])
def test_mention_counts_equal_local_run(per_document, client, text_path):
    options = {"per_document": per_document, "group_by": "file"}
    expected = ck.count_mentions(text_path, **options)
    assert ck.count_mentions(text_path, cluster=client, **options).equals(expected)
    assert expected["male"].sum() > 0


def test_association_scores_equal_local_run(client, tmp_path):
    lines = ["The father built an engine.\n" * 3 + f"She wore ribbon {n}.\n" for n in range(12_000)]
    (tmp_path / "corpus.txt").write_text("".join(lines))
    options = {"vectors": False, "tags": False, "lang": "en"}
    expected = ck.gender_score(tmp_path / "corpus.txt", **options)
    assert ck.gender_score(tmp_path / "corpus.txt", cluster=client, **options).equals(expected)
    assert expected.filter(word="ribbon")["gender"].item() == "female"


def test_cluster_sentence_sample_equals_local_sample(client, text_path):
    samples = [
        sample_sentences(open_corpus(text_path, cluster=cluster), per_word=2, min_count=2)
        for cluster in (None, client)
    ]
    assert samples[0] == samples[1]


@pytest.mark.filterwarnings("ignore::corpuskit.CorpuskitWarning")
def test_cluster_audit_equals_local_audit(client, text_path, tmp_path):
    tables = []
    for name, cluster in (("local", None), ("cluster", client)):
        directory = tmp_path / name
        ck.audit(text_path, directory, tags=False, threads=1, dim=16, min_count=2, cluster=cluster)
        tables.append({path.name: path.read_bytes() for path in directory.rglob("*.tsv")})
    assert tables[0] == tables[1]
    assert b"waitress" in tables[1]["pmi.tsv"]


def test_command_accepts_scheduler_address(run_cli, client, text_path):
    result = run_cli(
        "vocab", text_path.name, "--cluster", client.scheduler.address, cwd=text_path.parent
    )
    assert result.out == run_cli("vocab", text_path).out


def test_worker_error_propagates_unchanged(client, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "one"}\n' * 90 + "{\n")
    with pytest.raises(ck.InputError, match="line 91: "):
        ck.count_vocab(tmp_path / "a.jsonl", lang="en", cluster=client)


def test_output_is_complete_after_worker_sigkill(client, text_path, tmp_path, read_output):
    worker_pid, killed_before_completion = next(iter(client.run(os.getpid).values())), []

    def kill_after_first_shard():
        deadline = time.monotonic() + 60
        while not list(tmp_path.glob(".*-work/*.note.json")) and time.monotonic() < deadline:
            time.sleep(0.002)
        os.kill(worker_pid, 9)
        killed_before_completion.append(not (tmp_path / "out.data").exists())

    kill_thread = threading.Thread(target=kill_after_first_shard)
    kill_thread.start()
    actual = read_output(ck.flip, text_path, cluster=client, checkpoint="1KB")
    kill_thread.join()
    assert killed_before_completion == [True]
    assert actual == read_output(ck.flip, text_path)
