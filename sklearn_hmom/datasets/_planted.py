"""Corpora drawn from topic models whose parameters are known."""

import numpy as np
from scipy import sparse
from sklearn.utils import Bunch, check_random_state

from .._utils.checks import check_integer, check_real
from .._utils.typing import Floats, Seed, Sparse
from ._random import as_generator, row_batches


def make_single_topic(
    n_documents: int = 1000,
    *,
    n_words: int = 200,
    n_topics: int = 5,
    document_length: int = 50,
    topic_concentration: float = 0.1,
    random_state: Seed = None,
) -> Bunch:
    """Draw documents that each come from one random topic.

    Parameters
    ----------
    n_documents : int, default=1000
        The number of documents.
    n_words : int, default=200
        The size of the vocabulary.
    n_topics : int, default=5
        The number of topics.
    document_length : int, default=50
        The number of words in each document.
    topic_concentration : float, default=0.1
        Topics come from a symmetric Dirichlet with this parameter. Higher makes them more alike.
    random_state : int, RandomState instance or None, default=None
        Seeds the draw. With one seed, the topics are the same for any number of documents.

    Returns
    -------
    sklearn.utils.Bunch
        `data`, the counts as a CSR matrix; `target`, each document's topic; `components`, the
        topics' word distributions; and `weights`, their probabilities.

    Examples
    --------
    >>> from sklearn_hmom.datasets import make_single_topic
    >>> corpus = make_single_topic(100, n_topics=3, random_state=0)
    >>> corpus.data.shape, corpus.components.shape
    ((100, 200), (3, 200))
    """
    rng = check_random_state(random_state)
    components, weights = _random_topics(n_words, n_topics, topic_concentration, rng)
    return _single_topic_corpus(components, weights, n_documents, document_length, rng)


def make_nested_topics(
    n_documents: int = 400, *, document_length: int = 200, random_state: Seed = None
) -> Bunch:
    """Draw the experiment of Ruffini, Rabusseau and Balle: 8 nested topics over 100 words.

    Topics 0 to 3 favour the first 50 words and topics 4 to 7 the others. Within each half, four
    runs of words are switched on in different combinations. The weights are random.

    Parameters
    ----------
    n_documents : int, default=400
        The number of documents.
    document_length : int, default=200
        The number of words in each document.
    random_state : int, RandomState instance or None, default=None
        Seeds the draw.

    Returns
    -------
    sklearn.utils.Bunch
        The same fields as :func:`make_single_topic`.

    Examples
    --------
    >>> from sklearn_hmom.datasets import make_nested_topics
    >>> make_nested_topics(random_state=0).data.shape
    (400, 100)
    """
    rng = check_random_state(random_state)
    runs_of_topic = np.array([[1, 1, 1, 0], [1, 0, 1, 0], [1, 1, 0, 1], [1, 0, 0, 1]])
    favoured = np.kron(np.eye(2), runs_of_topic.repeat([13, 13, 13, 11], axis=1))
    components = 0.6 * favoured + rng.uniform(0.1, 0.2, favoured.shape)
    components /= components.sum(axis=1, keepdims=True)
    weights = rng.uniform(size=8)
    weights /= weights.sum()
    return _single_topic_corpus(components, weights, n_documents, document_length, rng)


def make_lda(
    n_documents: int = 1000,
    *,
    n_words: int = 200,
    n_topics: int = 5,
    document_length: int = 50,
    alpha0: float = 1.0,
    topic_concentration: float = 0.1,
    random_state: Seed = None,
) -> Bunch:
    """Draw documents that mix random topics, as in latent Dirichlet allocation.

    Parameters
    ----------
    n_documents : int, default=1000
        The number of documents.
    n_words : int, default=200
        The size of the vocabulary.
    n_topics : int, default=5
        The number of topics.
    document_length : int, default=50
        The number of words in each document.
    alpha0 : float, default=1.0
        Topic proportions come from a Dirichlet with parameter ``alpha0 * weights``.
    topic_concentration : float, default=0.1
        Topics come from a symmetric Dirichlet with this parameter.
    random_state : int, RandomState instance or None, default=None
        Seeds the draw.

    Returns
    -------
    sklearn.utils.Bunch
        `data`, `components` and `weights` as in :func:`make_single_topic`; `theta`, each
        document's topic proportions; and `target`, the largest of them.

    Examples
    --------
    >>> from sklearn_hmom.datasets import make_lda
    >>> make_lda(100, n_topics=3, random_state=0).theta.shape
    (100, 3)
    """
    _check_size(n_documents, document_length)
    check_real("alpha0", alpha0, 0, closed="neither")
    rng = check_random_state(random_state)
    components, weights = _random_topics(n_words, n_topics, topic_concentration, rng)
    generator = as_generator(rng)
    theta = generator.dirichlet(alpha0 * weights, n_documents)
    n_draws = [
        sparse.csr_array(generator.multinomial(document_length, theta[rows]))
        for rows in row_batches(*theta.shape)
    ]
    data = _draw_words(components, sparse.vstack(n_draws), rng)
    target = theta.argmax(axis=1)
    return Bunch(data=data, target=target, theta=theta, components=components, weights=weights)


def _check_size(n_documents: int, document_length: int) -> None:
    check_integer("n_documents", n_documents, 1)
    check_integer("document_length", document_length, 1)


def _random_topics(
    n_words: int, n_topics: int, concentration: float, rng: np.random.RandomState
) -> tuple[Floats, Floats]:
    check_integer("n_words", n_words, 1)
    check_integer("n_topics", n_topics, 1)
    check_real("topic_concentration", concentration, 0, closed="neither")
    generator = as_generator(rng)
    components = generator.dirichlet(np.full(n_words, concentration), n_topics)
    return components, generator.dirichlet(np.full(n_topics, 5.0))


def _single_topic_corpus(
    components: Floats, weights: Floats, n_documents: int, length: int, rng: np.random.RandomState
) -> Bunch:
    _check_size(n_documents, length)
    target = rng.choice(len(weights), n_documents, p=weights)
    n_draws = np.full(n_documents, length), target, np.arange(n_documents + 1)
    data = _draw_words(components, sparse.csr_array(n_draws, (n_documents, len(weights))), rng)
    return Bunch(data=data, target=target, components=components, weights=weights)


def _draw_words(components: Floats, n_draws: Sparse, rng: np.random.RandomState) -> Sparse:
    """Draw `n_draws[i, t]` words for document i from topic t."""
    by_topic = n_draws.tocsc()
    rows = np.repeat(by_topic.indices.astype(np.int32), by_topic.data)
    words = [
        rng.choice(len(topic), total, p=topic).astype(np.int32)
        for topic, total in zip(components, by_topic.sum(axis=0), strict=True)
    ]
    entries = np.ones(len(rows), dtype=np.int64), (rows, np.concatenate(words))
    return sparse.csr_matrix(entries, shape=(n_draws.shape[0], components.shape[1]))
