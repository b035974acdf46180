"""Put documents where the user says that they belong. See docs/method-updates.md.

1. Pin them, which fixes their own cluster.
2. Carry them over to the centers that lead there, several times, so that similar documents follow.
3. Carry their words and sizes from the clusters that they left to those that they joined.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from .._data.block import Block, presence, stack
from .._data.corpus import Corpus, LocalCorpus
from .._data.vocabulary import Vocabulary
from .._fit.guidance import Guidance
from .._fit.options import Fit, FitOptions
from .._model.centers import Centers
from .._model.mixture import estimate_mixture
from .._model.routing import Pins, Routing, Stage
from .._model.statistics import Statistics
from .._model.topic_model import TopicModel
from .._model.tree import measured, renamed
from .._numeric.sparse import divide, per_entry, row_sums, total_by_label, with_values
from .._refine.assign import assign, center_sums
from .._utils.typing import Bools, Floats, Ints, Sparse
from .._utils.warning import warn
from .columns import check_columns_in_place
from .edit import labeling
from .themes import with_new_leaves
from .update import best_answers, centers_of, update

# A moved document stands for up to this many like it, which leave one center and join the other.
MOVE_WEIGHT = 10.0
LEAST_KEPT = 0.5  # of a word's count in the center that they leave, since its other users may stay
TRACE = 1e-6  # the share of its counts that remains to a cluster whose documents have all left


def move_documents(
    model: TopicModel, moved: Guidance, corpus: Corpus, n_features: int, options: FitOptions
) -> Fit:
    """Move documents of the corpus to the clusters `moved.themes`. Its others may follow them."""
    model, moved = _widened(model, moved, n_features, corpus)
    corpus = corpus.map(model.vocabulary.encode)
    if not len(moved.themes):
        return labeling(model, corpus)
    pins = Pins.of(moved.block, moved.themes, model.vocabulary)
    is_counted = _are_counted(model, moved.block)
    routing = _steered(model, moved, is_counted, options).pinning(pins)
    if model.recent is not None:  # they are no longer evidence of a new theme
        uses = (moved.block.weights * is_counted) @ presence(moved.block.counts)
        model = replace(model, recent=model.recent.without(uses))
    changed = stack(corpus.sum(_changed_rows, model.assigner, routing, pins))
    is_counted = _are_counted(model, changed)
    joining = changed.take(is_counted | _are_pinned(changed, pins))
    model = _recounted(model, routing, changed.take(is_counted), joining, moved.names)
    return labeling(model, corpus)


def update_with_examples(
    model: TopicModel,
    examples: Guidance,
    batch: Corpus,
    n_features: int,
    options: FitOptions,
    *,
    grow: bool,
) -> Fit:
    """Add a batch's examples to the clusters `examples.themes`, and then update with the rest."""
    model, examples = _widened(model, examples, n_features, batch)
    if not len(examples.themes):
        return update(model, batch, n_features, options, grow=grow)
    known, none = model.vocabulary, np.zeros(len(examples.themes), dtype=bool)
    pins = Pins.of(examples.block, examples.themes, known)
    routing = _steered(model, examples, none, options).pinning(pins)
    joining = stack(batch.map(known.encode).sum(_changed_rows, routing, routing, pins))
    model = _recounted(model, routing, examples.block.take(none), joining, examples.names)
    rest = batch.map(_unpinned_rows, known, pins)
    model = update(model, rest, n_features, options, grow=grow).model
    return labeling(model, batch.map(model.vocabulary.encode))


def _widened(
    model: TopicModel, moved: Guidance, n_features: int, corpus: Corpus
) -> tuple[TopicModel, Guidance]:
    """Add the documents' words to the model. Return those that have any, with their last theme."""
    if n_features > model.vocabulary.n_features and len(moved.block.counts.data):
        check_columns_in_place(model, corpus, n_features)
    model = model.widened(moved.block.counts.indices, n_features)
    vocabulary = model.vocabulary
    if n_blank := np.count_nonzero(moved.block.lengths == 0):
        warn(
            f"{n_blank} of the documents that were given a cluster have no words, so they cannot "
            "be told from other empty ones and stay with those. Leave them out.",
        )
    moved = moved.take(moved.block.lengths > 0)
    block = vocabulary.encode(moved.block)
    themes = (
        Pins.of(block, moved.themes, vocabulary).find(block)[1]
        if len(block.weights)
        else moved.themes
    )
    for cluster, name in enumerate(moved.names, model.n_clusters):
        if cluster not in themes:
            raise ValueError(
                f"The new cluster {name!r} would be empty: its documents have no words, or later "
                "copies of them are given another cluster. Give it other documents."
            )
    return model, moved._replace(block=block, themes=themes)


def _are_counted(model: TopicModel, block: Block) -> Bools:
    """Guess which documents the model has counted: those whose cluster has all their words."""
    if not len(block.weights):
        return np.zeros(0, dtype=bool)
    clusters = per_entry(block.counts, model.assigner.labels(block))
    is_new = model.statistics.counts[clusters, block.counts.indices] == 0
    return np.asarray(row_sums(block.counts, is_new * 1.0) == 0)


def _steered(model: TopicModel, moved: Guidance, is_counted: Bools, options: FitOptions) -> Routing:
    """Return the routing with the documents added to the centers on their way."""
    routing, n_old = model.assigner, model.n_clusters
    weights = _first_weights(model, moved.block, options)
    places = np.full(len(moved.themes), ~0)  # the stage that each document has reached
    for number, stage in enumerate(model.assigner.stages):
        rows = np.flatnonzero(places == ~number if number else places)
        if not len(rows):
            continue
        stage, block, clusters = (
            _reading(stage, weights),
            moved.block.take(rows),
            moved.themes[rows],
        )
        is_old = clusters < n_old
        leads = model.assigner.leads_to(number).T[np.where(is_old, clusters, 0)]
        answers = best_answers(stage, block, leads)
        answers = np.where(is_old, answers, len(stage.targets) + clusters - n_old)
        opened = n_old + np.arange(0 if number else len(moved.names))
        centers = _taught(stage, block, answers, is_counted[rows], len(opened))
        stage = replace(stage, assigner=centers, targets=np.append(stage.targets, opened))
        routing, places[rows] = routing.with_stage(number, stage), stage.targets[answers]
    return routing


def _first_weights(model: TopicModel, block: Block, options: FitOptions) -> Floats:
    """Return a weight for each word that these documents make the second use of, and else 0."""
    before = model.document_counts.counts.sum(axis=0) / model.document_counts.one_document
    now = np.bincount(block.counts.indices, minlength=len(before))
    given = options.over(model.vocabulary).word_weights
    weights: Floats = ((before < 2) & (now > 1)) * (1.0 if given is None else given)
    return weights


def _reading(stage: Stage, first_weights: Floats) -> Stage:
    """Return the stage, reading these words too if it gave them no weight."""
    centers = centers_of(stage)
    if centers.emphasis is None or not first_weights.any():
        return stage
    words = np.union1d(stage.vocabulary.words, np.flatnonzero(first_weights))
    positions = words.searchsorted(stage.vocabulary.words)
    weights = total_by_label(positions, centers.emphasis.weights, len(words))
    centers = replace(
        centers,
        statistics=centers.statistics.widened(positions, len(words)),
        emphasis=replace(
            centers.emphasis, weights=np.where(weights, weights, first_weights[words])
        ),
    )
    return replace(stage, vocabulary=replace(stage.vocabulary, words=words), assigner=centers)


def _taught(stage: Stage, block: Block, answers: Ints, is_counted: Bools, n_opened: int) -> Centers:
    """Add each document to the center of its right answer, and take it from that of the wrong."""
    centers, given = centers_of(stage), stage.answers(block)
    n_centers, read = centers.shape[0] + n_opened, centers.read(stage.read(block))
    old, is_wrong = centers.statistics.padded(n_centers), given != answers
    usual_sizes = np.pad(centers.statistics.sizes, (0, n_opened), mode="mean")

    def sums(labels: Ints, factors: Floats | Bools) -> Statistics:
        weighted = replace(read, weights=read.weights * factors)
        return Statistics(*center_sums(weighted, labels, n_centers))

    def n_alike(labels: Ints) -> Floats:
        """How many further documents each stands for. Together they do not outweigh a center."""
        n_moved = total_by_label(labels, read.weights * is_wrong, n_centers)
        weights = np.clip(divide(usual_sizes, n_moved), 1, MOVE_WEIGHT)
        return np.asarray(is_wrong * (weights[labels] - 1))

    gone = sums(given, is_wrong & is_counted)
    added = sums(answers, (is_wrong | ~is_counted) + n_alike(answers))
    counts = (old.counts - gone.counts).maximum(TRACE * old.counts)
    counts = (counts - sums(given, n_alike(given)).counts).maximum(LEAST_KEPT * counts)
    sizes = np.maximum(old.sizes - gone.sizes + added.sizes, TRACE * usual_sizes)
    return replace(centers, statistics=Statistics(counts + added.counts, sizes))


def _are_pinned(block: Block, pins: Pins) -> Bools:
    return np.isin(np.arange(len(block.weights)), pins.find(block)[0])


def _changed_rows(block: Block, old: Routing, new: Routing, pins: Pins) -> list[Block]:
    """Return the rows that count and have just been pinned, or have followed those."""
    is_changed = _are_pinned(block, pins) | (old.labels(block) != new.labels(block))
    return [block.take(is_changed & (block.weights * block.lengths > 0))]


def _unpinned_rows(block: Block, vocabulary: Vocabulary, pins: Pins) -> Block:
    return block.take(~_are_pinned(vocabulary.encode(block), pins))


def _recounted(
    model: TopicModel, routing: Routing, leaving: Block, joining: Block, names: tuple[str, ...]
) -> TopicModel:
    """Return the model with a new routing. `leaving` is counted by the old, `joining` by this."""
    assert model.tree is not None
    n_clusters, usage = routing.shape[0], model.document_counts
    came = assign(LocalCorpus(blocks=[joining]), routing.labels, n_clusters)
    sources = model.assigner.labels(leaving) if len(leaving.weights) else came.labels[:0]
    members = sparse.csr_array(
        (leaving.weights, (sources, np.arange(len(sources)))), (model.n_clusters, len(sources))
    )
    # A cluster loses the share of a word's count that it loses of the word's documents.
    lost = (members @ presence(leaving.counts)).multiply(
        with_values(usage.counts, 1 / usage.counts.data)
    )
    size_kept = 1 - members.sum(axis=1) / usage.sizes

    def recounted(old: Statistics, added: Statistics, trace: float = TRACE) -> Statistics:
        counts = _positive(old.counts - old.counts.multiply(lost), TRACE * old.counts)
        sizes = old.sizes * size_kept
        is_empty = (size_kept < TRACE) | (np.diff(counts.indptr) == 0)
        counts = counts + sparse.diags_array(trace * is_empty) @ old.counts
        sizes = np.where(is_empty, TRACE * old.sizes, sizes)
        return Statistics(counts.sorted_indices(), sizes).padded(n_clusters) + added

    of_topics = Statistics(model.topics.counts, model.topics.weights * usage.sizes.sum())
    topics = estimate_mixture(recounted(of_topics, came.statistics))
    moved = replace(
        model,
        statistics=recounted(model.statistics, came.statistics),
        usage=model.usage and recounted(model.usage, came.usage, trace=0.0),
        topics=topics,
        assigner=routing,
    )
    first = routing.stages[0]
    if (weights := centers_of(first).word_weights) is not None:
        weights = total_by_label(first.vocabulary.words, weights, routing.shape[1])
        moved = replace(moved, word_weights=weights)
    tree = model.tree
    n_rows = np.pad(tree.n_node_samples[tree.leaves], (0, len(names)))
    n_rows = (n_rows - np.bincount(sources, minlength=n_clusters)).clip(0)
    n_rows += np.bincount(came.labels, minlength=n_clusters)
    if names:
        tree = with_new_leaves(tree, moved.document_counts, moved.word_weights)
        tree = renamed(
            tree, dict(zip(tree.leaves[model.n_clusters :].tolist(), names, strict=True))
        )
    return replace(moved, tree=measured(tree, n_rows, topics.counts))


def _positive(counts: Sparse, floor: Sparse) -> Sparse:
    """Drop the counts that are not above the floor, such as what rounding leaves of 0."""
    return counts.multiply(counts > floor)
