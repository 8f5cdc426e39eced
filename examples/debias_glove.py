"""Debias GloVe vectors, compare their metrics, and load the result in gensim and in spaCy.

    python examples/debias_glove.py glove.6B.100d.txt OUTPUT_DIRECTORY

It requires gensim, which corpuskit does not install.
"""

import sys
from pathlib import Path

import spacy
from gensim.models import KeyedVectors

import corpuskit as ck

source, output_directory = sys.argv[1], Path(sys.argv[2])
output_directory.mkdir(exist_ok=True)

original = ck.load_vectors(source)
debiased = ck.debias(original, method="thorough")
results = ck.evaluate(
    {"before": original, "after": debiased}, bias="gender", metrics="weat,residual"
)
print(ck.side_by_side(results).write_csv(separator="\t"))

debiased.save(output_directory / "fair.w2v")
keyed_vectors = KeyedVectors.load_word2vec_format(str(output_directory / "fair.w2v"), binary=True)
print(f"gensim: nurse and she, {keyed_vectors.similarity('nurse', 'she'):.3f}")

debiased.save(output_directory / "fair_spacy", format="spacy")
nurse, she = spacy.load(output_directory / "fair_spacy")("nurse she")
print(f"spaCy: nurse and she, {nurse.similarity(she):.3f}")
