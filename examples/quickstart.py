"""Print the topic tree of SciPy's docstrings. Nothing is downloaded."""

import sys

from sklearn.pipeline import make_pipeline

from sklearn_hmom import HierarchicalMoMClustering, TextVectorizer, export_text
from sklearn_hmom.datasets import load_scipy_docs

sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows cannot take the tree's lines otherwise

texts = load_scipy_docs().data
pipe = make_pipeline(TextVectorizer(), HierarchicalMoMClustering()).fit(texts)

print(f"The topics of {len(texts):,} SciPy docstrings, with the number of documents in each:\n")
print(export_text(pipe))

question = "Design a digital lowpass filter with a given cutoff frequency"
print(f"\n{question!r} belongs to cluster {pipe.predict([question])[0]}.")
