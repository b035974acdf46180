"""Fit topics that documents mix, as in latent Dirichlet allocation."""

from .._model.admixture import Admixture
from .._moments.flat import moment_topics
from .._refine.variational import refine_topics
from .flat import flat_fit_of
from .training import Fit, Training


def fit_mixed_flat(training: Training, n_components: int, alpha0: float, refine: bool) -> Fit:
    """Decompose the corrected moments, then improve the topics by variational EM."""
    corpus, _, (scheme, seed, _) = training
    topics = moment_topics(corpus, n_components, scheme, seed, alpha0=alpha0)
    if refine:
        topics = refine_topics(corpus, Admixture(topics, alpha0)).topics
    return flat_fit_of(training, topics, alpha0)
