"""Labelled corpora for the benchmarks."""

import gzip
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.datasets import fetch_20newsgroups
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize


def load_corpora(folder=None):
    """Yield (name, counts, classes, number of classes) for each corpus.

    A corpus is a NAME.npz that `scipy.sparse.load_npz` opens and that also holds an array
    `labels`. With no folder, 20 Newsgroups is downloaded.
    """
    if folder is None:
        news = fetch_20newsgroups(subset="all", remove=("headers", "footers", "quotes"))
        X = CountVectorizer(stop_words="english", max_df=0.5, min_df=5).fit_transform(news.data)
        has_words = X.getnnz(axis=1) > 0
        yield "20ng", X[has_words], news.target[has_words], len(news.target_names)
        return
    paths = sorted(Path(folder).glob("*.npz"))
    if not paths:
        raise SystemExit(f"No .npz corpus in {folder}. Pass a folder that has some, or none.")
    for path in paths:
        classes, y = np.unique(np.load(path)["labels"], return_inverse=True)
        yield path.stem, sparse.csr_matrix(sparse.load_npz(path)), y, len(classes)


class Texts(NamedTuple):
    """A raw corpus. Classes and groups are numbered from 0."""

    name: str
    texts: np.ndarray
    y: np.ndarray
    groups: np.ndarray  # coarser classes, or `y` again
    embeddings: np.ndarray | None


def load_texts(folder, most=None):
    """Yield each corpus, shuffled, with at most `most` documents.

    A corpus is a NAME.jsonl.gz with a line of {"text", "label"} per document, and "group" if it
    has coarser classes. NAME.minilm.npy, if present, has each document's embedding.
    """
    paths = sorted(Path(folder).glob("*.jsonl.gz"))
    if not paths:
        raise SystemExit(f"No .jsonl.gz corpus in {folder}. Pass a folder that has some.")
    for path in paths:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            records = [json.loads(line) for line in lines]
        rows = np.random.default_rng(0).permutation(len(records))[:most]
        chosen = [records[row] for row in rows]
        name = path.name.split(".")[0]
        vectors = path.with_name(f"{name}.minilm.npy")
        yield Texts(
            name,
            np.array([record["text"] for record in chosen], dtype=object),
            _numbered([record["label"] for record in chosen]),
            _numbered([record.get("group", record["label"]) for record in chosen]),
            normalize(np.load(vectors)[rows].astype(np.float32)) if vectors.exists() else None,
        )


def _numbered(labels):
    return np.unique(labels, return_inverse=True)[1]
