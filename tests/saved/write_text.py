"""Save models fitted on real text, with their answers, in the current format.

Prose needs heavy smoothing, which the planted models of `write.py` never reach. Run this from the
`tests` folder, as `python -m saved.write_text`, once for each new format version.
"""

import numpy as np
from saved.write import answers, save
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from sklearn_hmom import SIDIWO, HierarchicalMoMClustering, export_text, top_words
from sklearn_hmom.datasets import load_scipy_docs


def fitted_models():
    """Return {name: (model, input to ask it about)}."""
    vectorizer = CountVectorizer(stop_words="english", max_df=0.3, max_features=400)
    counts = vectorizer.fit_transform(load_scipy_docs().data)
    is_new = np.arange(counts.shape[0]) % 50 == 0
    X, new = counts[~is_new], np.vstack([counts[is_new].toarray(), np.zeros(400, dtype=int)])
    tfidf = TfidfTransformer().fit(X)
    tree = HierarchicalMoMClustering(7).fit(X)
    models = {
        "tree": tree,
        "cut": tree.cut(5).cut(depth=2),
        "auto": HierarchicalMoMClustering("auto").fit(X[::9]),
        "flat": SIDIWO(4).fit(X),
        "lda": SIDIWO(4, alpha0=1.0).fit(X),
    }
    on_tfidf = HierarchicalMoMClustering(4).fit(tfidf.transform(X))
    asked = {name: (model, new) for name, model in models.items()}
    return asked | {"tfidf": (on_tfidf, tfidf.transform(new).toarray())}


def all_answers(model, X):
    """Return `answers`, and what the model says through scikit-learn's API, cuts and views."""
    found = answers(model, X) | {
        "score": model.score(X),
        "repr": repr(model),
        "params": model.get_params(),
        "frequent words": top_words(model, 5, by="frequency"),
        "outline": [line.split(":")[0] for line in export_text(model).splitlines()],
    }
    if hasattr(model, "cut"):
        found |= {f"cut {name}": value for name, value in answers(model.cut(2), X).items()}
    return found


if __name__ == "__main__":
    save(fitted_models(), all_answers, "-text")
