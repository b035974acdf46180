"""Start from keywords, label a few of SciPy's docstrings, and tell where all the others belong.

The true subpackages stand in for a person who reads each suggested document.
"""

import numpy as np
from sklearn.pipeline import make_pipeline

from sklearn_hmom import (
    TextVectorizer,
    TopicClassifier,
    export_text,
    suggest_documents,
    with_keywords,
)
from sklearn_hmom.datasets import load_scipy_docs

KEYWORDS = {
    "integrate": ["integral", "quadrature", "ode"],
    "interpolate": ["spline", "interpolation", "knots"],
    "linalg": ["matrix", "decomposition", "eigenvalues"],
    "ndimage": ["image", "structuring", "multidimensional"],
    "optimize": ["minimize", "optimization", "root"],
    "signal": ["filter", "frequency", "window"],
    "special": ["bessel", "elliptic", "gamma"],
    "stats": ["random", "statistic", "hypothesis"],
}

docs = load_scipy_docs()
truth = np.array(docs.target_names, dtype=object)[docs.target]

# The keywords become short labeled documents, after the real ones.
texts, y = with_keywords(docs.data, KEYWORDS, unlabeled="")
pipe = make_pipeline(TextVectorizer(), TopicClassifier(unlabeled="")).fit(texts, y)
X, classifier = pipe[0].transform(texts), pipe[-1]
theta = classifier.transform(X)


def report():
    unread = np.flatnonzero(y == "")
    is_right = classifier.predict(X[unread]) == truth[unread]
    is_sure = classifier.predict_proba(X[unread]).max(axis=1) >= 0.9
    print(
        f"{len(truth) - len(unread):2} labels: {is_right.mean():.0%} right; "
        f"{is_sure.sum()} of {len(unread)} are sure, and {is_right[is_sure].sum()} of those right"
    )


# Label in small rounds, so that each round can go where the earlier ones left doubt.
report()
for _ in range(4):
    rows = suggest_documents(theta, 15, y=y, unlabeled="")
    y[rows] = truth[rows]
    classifier.refit_labels(X, y)
    report()

print(f"\n{export_text(pipe)}")
text = "Design a digital lowpass filter with a given cutoff frequency"
print(f"{text!r} -> {pipe.predict([text])[0]}")
