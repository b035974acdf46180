"""From CSV files of texts to a topic tree on a Dask cluster.

Needs the `dask` extra and `dask[dataframe]`. Each file has a column called "text". Without
arguments, SciPy's docstrings are used.
"""

import sys
import tempfile
from pathlib import Path

import dask.dataframe as dd
import pandas as pd
from distributed import Client, LocalCluster

from sklearn_hmom import HierarchicalMoMClustering, TextVectorizer, export_text
from sklearn_hmom.datasets import load_scipy_docs


def write_example_files(folder):
    table = pd.DataFrame({"text": load_scipy_docs().data})
    paths = [Path(folder) / f"part-{number}.csv" for number in range(4)]
    for number, path in enumerate(paths):
        table[number::4].to_csv(path, index=False)
    return paths


def main(paths):
    # One partition per file: cutting a file at a line break could cut a quoted text in two.
    texts = dd.read_csv(paths, usecols=["text"], dtype=str, blocksize=None)["text"]
    vectorizer = TextVectorizer()
    with (
        LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster),
    ):
        # Leave out `persist` if the counts do not fit in memory: each pass then counts anew.
        X = vectorizer.fit_transform(texts).persist()
        model = HierarchicalMoMClustering(8).fit(X)
    print(export_text(model, feature_names=vectorizer.get_feature_names_out()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:] or write_example_files(scratch))
