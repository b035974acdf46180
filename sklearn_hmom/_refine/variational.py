"""Variational EM for the topics of latent Dirichlet allocation."""

from scipy import sparse

from .._data.corpus import Corpus
from .._model.admixture import Admixture
from .._model.mixture import Mixture

N_EM_PASSES = 3


def refine_topics(corpus: Corpus, model: Admixture) -> Admixture:
    """Improve the topics by variational EM."""
    for done in range(N_EM_PASSES):
        corpus.report("refining", done / N_EM_PASSES)
        counts, sizes = corpus.sum(model.expected_counts)
        old = model.topics
        topics = Mixture(
            sparse.csr_array(counts), old.smoothing, old.background, sizes / sizes.sum()
        )
        model = Admixture(topics, model.alpha0)
    return model
