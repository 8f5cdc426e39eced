import numpy as np
import pytest
from polars.testing import assert_frame_equal

import corpuskit as ck


@pytest.fixture(scope="module")
def vectors():
    return ck.Vectors(
        [f"w{index}" for index in range(400)], np.random.default_rng(1).normal(size=(400, 8))
    )


def test_neighbours_and_analogies_match_gensim(gensim, vectors):
    keyed_vectors = vectors.to_gensim()
    for actual, expected in [
        (vectors.nearest("w5", top=7), keyed_vectors.most_similar("w5", topn=7)),
        (vectors.analogy("w1", "w2", "w3"), keyed_vectors.most_similar(["w2", "w3"], ["w1"])),
    ]:
        assert actual["word"].to_list() == [word for word, _ in expected]
        assert actual["similarity"].to_list() == pytest.approx(
            [score for _, score in expected], abs=1e-5
        )


def test_batch_equals_single_queries(vectors):
    batch = vectors.analogy(["w1", "w7"], ["w2", "w8"], ["w3", "w9"], top=3)
    single = vectors.analogy("w7", "w8", "w9", top=3)
    assert_frame_equal(batch.filter(query="w7 w8 w9").drop("query"), single)
    assert vectors.words[vectors.solve_analogies([[7, 8, 9]])[0, 0]] == single["word"][0]
    assert vectors.solve_analogies([[7, 8, 399]], limit=20)[0, 0] < 20


def test_results_exclude_query_word(vectors):
    assert sorted(vectors.nearest("W0", top=999)["word"]) == sorted(vectors.words[1:])


def test_lookup_uses_language_casing_rules():
    vectors = ck.Vectors(["irmak", "ırmak", "İpek", "Can", "can"], np.eye(5), lang="tr")
    rows = [vectors.find_row(word) for word in ["Irmak", "ipek", "Can", "CAN", "yok"]]
    assert rows == [1, 2, 3, 4, None]


def test_unseen_word_has_neighbours_but_no_row(floret_vectors):
    assert floret_vectors.find_row("violins") is None
    assert floret_vectors.nearest("violins", top=1)["word"][0] == "violin"


def test_nearest_command(run_cli, vectors, tmp_path):
    vectors.save(path := tmp_path / "v.vec")
    top_word = vectors.analogy("w1", "w2", "w3")["word"][0]
    assert run_cli("nearest", path, "w1", "w2", "w3").out.startswith(
        f"word\tsimilarity\n{top_word}\t"
    )
    (tmp_path / "queries").write_text("w4 w5 w6\nw1 w2 w3\n")
    lines = run_cli("nearest", path, "--queries", tmp_path / "queries", "--top", 1).out.splitlines()
    assert lines[2].startswith(f"w1 w2 w3\t{top_word}\t")
    assert "'unknown'" in run_cli("nearest", path, "unknown", status=1).err
    run_cli("nearest", path, "w1", "w2", status=2)
