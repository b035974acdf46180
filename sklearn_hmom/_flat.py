"""The flat topic model."""

from typing import Any

from numpy.typing import ArrayLike

from ._clusterer import Clusterer
from ._fit import fit_topics
from ._fit.options import Fit, FitOptions, Training
from ._fit.tree import MAX_EXTRA_COMPONENTS
from ._utils.checks import check_integer
from ._utils.typing import Seed

MAX_COMPONENTS = 500  # joint diagonalization takes minutes here, and grows as the cube
MAX_BASIS_VALUES = 2**27  # components times words in use; several such arrays are held at once


class SIDIWO(Clusterer):
    """Topics from word moments, by whitening and joint diagonalization.

    The topics stay meaningful when the data has more than are asked for: each then stands for a
    group of related ones (Ruffini, Rabusseau and Balle, 2017).

    Parameters
    ----------
    n_components : int, default=2
        The number of topics, at most 500. Data that cannot support as many gives fewer, and a
        warning.
    weighting : {"balanced", "pooled"}, default="balanced"
        ``"balanced"`` gives every document the same weight in the moments and evens out frequent
        and rare words. ``"pooled"`` is the paper's estimate.
    refine : bool, default=True
        Improve the moment solution: by reassigning documents, and with `alpha0` above 0 by
        variational EM that starts from those clusters. ``weighting="pooled", refine=False`` is
        the paper's method.
    alpha0 : float, default=0.0
        At 0, each document has one topic. Above 0, documents mix topics as in latent Dirichlet
        allocation with this total concentration, and :meth:`transform` gives their proportions.
    word_weights : "auto", None or array-like of shape (n_features,), default="auto"
        How much each column counts when documents are assigned and words are shown. ``"auto"``
        learns which words carry no topic, such as function words and footers; it has no effect
        with ``refine=False``. None weighs all columns equally.
    random_state : int, RandomState instance or None, default=0
        Seeds the eigensolver and the sample of a large corpus.
    n_jobs : int, default=None
        The number of threads; -1 means one per processor. Results do not depend on it.
    verbose : bool, default=False
        Show progress.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Each topic's word distribution.
    weights_ : ndarray of shape (n_components,)
        Mixing weights. With `alpha0` above 0, the Dirichlet parameter is ``alpha0 * weights_``.
    labels_ : ndarray of shape (n_documents,)
        Each training document's likeliest topic, as :meth:`predict` gives it. With
        ``refine=False`` or `alpha0` above 0, a topic may be no document's likeliest; such topics
        come last.
    word_weights_ : ndarray of shape (n_features,)
        The weights in use; 0 for a column that training never used.
    n_features_in_ : int
        The number of columns seen in :meth:`fit`.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Their names, if X had string column names.

    See Also
    --------
    HierarchicalMoMClustering : The two-topic split, repeated into a tree.
    sidiwo : The same method on explicit moments.

    Examples
    --------
    >>> from sklearn_hmom import SIDIWO
    >>> X = [[5, 4, 0, 0], [4, 6, 1, 0], [6, 3, 0, 1], [0, 1, 5, 5], [1, 0, 4, 6]]
    >>> model = SIDIWO(2).fit(X)
    >>> model.labels_
    array([0, 0, 0, 1, 1])
    >>> model.predict([[0, 0, 3, 2]])
    array([1])
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        weighting: str = "balanced",
        refine: bool = True,
        alpha0: float = 0.0,
        word_weights: str | ArrayLike | None = "auto",
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.weighting = weighting
        self.refine = refine
        self.alpha0 = alpha0
        self.word_weights = word_weights
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_size(self) -> dict[str, Any]:
        check_integer("n_components", self.n_components, 1)
        return {"n_clusters": int(self.n_components)}

    def _width(self, options: FitOptions) -> int:
        return min(int(self.n_components), MAX_COMPONENTS) + MAX_EXTRA_COMPONENTS

    def _fit(self, training: Training) -> Fit:
        n_words = len(training.survey.vocabulary.words)
        n_components = min(int(self.n_components), n_words, training.survey.n_rows)
        _check_limits(n_components, n_words)
        return fit_topics(training, n_components)


def _check_limits(n_components: int, n_words: int) -> None:
    if n_components > MAX_COMPONENTS:
        raise ValueError(
            f"SIDIWO finds at most {MAX_COMPONENTS} components. Lower n_components, or use "
            "HierarchicalMoMClustering, which scales to more."
        )
    if n_components * n_words > MAX_BASIS_VALUES:
        raise ValueError(
            f"{n_components} components over {n_words} words in use exceed the limit of "
            f"{MAX_BASIS_VALUES} for their product. Shrink the vocabulary with min_df or "
            "max_features, or use HierarchicalMoMClustering."
        )
