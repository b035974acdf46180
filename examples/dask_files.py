"""From CSV files of texts to named themes on a Dask cluster.

Needs the `dask` extra and `dask[dataframe]`. Each file has a column called "text". Without
arguments, made-up support tickets are used.
"""

import sys
import tempfile
from pathlib import Path

import dask.dataframe as dd
import pandas as pd
from distributed import Client, LocalCluster

from sklearn_hmom import TopicTree
from sklearn_hmom.datasets import make_tickets


def write_example_files(folder):
    table = pd.DataFrame({"text": make_tickets().data})
    paths = [Path(folder) / f"part-{number}.csv" for number in range(4)]
    for number, path in enumerate(paths):
        table[number::4].to_csv(path, index=False)
    return paths


def main(paths):
    # One partition per file: cutting a file at a line break could cut a quoted text in two.
    texts = dd.read_csv(paths, usecols=["text"], dtype=str, blocksize=None)["text"]
    with (
        LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster),
    ):
        tree = TopicTree().fit(texts)
        labels = tree.predict(texts)  # lazy, until it is computed or written
        print(f"{tree}\n\nThe first texts' themes: {tree.cluster_names_[labels.compute()[:3]]}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:] or write_example_files(scratch))
