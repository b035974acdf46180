"""Put documents where the user says that they belong. See docs/method-updates.md.

1. Pin them, which fixes their own cluster.
2. Carry them over to the centers that lead there, several times, so that similar documents follow.
3. Carry their words and sizes from the clusters that they left to those that they joined.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from .._data.block import UNPLACED, Block, placed_rows, presence, stack
from .._data.corpus import Corpus
from .._data.vocabulary import Vocabulary
from .._fit.options import Fit, FitOptions
from .._model.centers import Centers
from .._model.routing import Pins, Routing, Stage
from .._model.statistics import Statistics
from .._model.topic_model import TopicModel
from .._numeric.sparse import (
    divide,
    per_entry,
    rank_in_group,
    row_sums,
    total_by_label,
)
from .._refine.assign import center_sums
from .._utils.typing import Bools, Floats, Ints
from .._utils.warning import warn
from .recount import labeling, sums_of, transferred
from .shape import with_empty_clusters, with_new_leaves
from .update import best_answers, centers_of, update

# A moved document stands for up to this many like it, which leave one center and join the other.
MOVE_WEIGHT = 10.0
LEAST_KEPT = 0.5  # of a word's count in the center that they leave, since its other users may stay
TRACE = 1e-6  # the share of its counts that remains to a center whose documents have all left


def steered(model: TopicModel, moved: Block, is_counted: Bools, options: FitOptions) -> TopicModel:
    """Add placed documents to the centers on their way. A cluster that has none gets one.

    Those that the model has counted are also taken from the centers that they had joined.
    """
    assert moved.placed is not None
    routing, weights = model.assigner, _first_weights(model, moved, options)
    places = np.full(len(moved.placed), ~0)  # the stage that each document has reached
    for number, stage in enumerate(model.assigner.stages):
        rows = np.flatnonzero(places == ~number)
        if not len(rows):
            continue
        stage, block, clusters = _reading(stage, weights), moved.take(rows), moved.placed[rows]
        leads = model.assigner.leads_to(number).T[clusters]
        opened = np.unique(clusters[~leads.any(axis=1)])
        answers = best_answers(stage, block, leads)
        answers = np.where(
            leads.any(axis=1), answers, len(stage.targets) + opened.searchsorted(clusters)
        )
        centers = _taught(stage, block, answers, is_counted[rows], len(opened))
        stage = replace(stage, assigner=centers, targets=np.append(stage.targets, opened))
        routing, places[rows] = routing.with_stage(number, stage), stage.targets[answers]

    first, recent = routing.stages[0], model.recent
    if (by_word := centers_of(first).word_weights) is not None:
        by_word = total_by_label(first.vocabulary.words, by_word, routing.shape[1])
    if recent is not None:  # they are no longer evidence of a new theme
        recent = recent.without((moved.weights * is_counted) @ presence(moved.counts))
    return replace(model, assigner=routing, word_weights=by_word, recent=recent)


def move_rows(
    model: TopicModel, corpus: Corpus, n_features: int, options: FitOptions, names: list[str]
) -> Fit:
    """Pin the placed rows of counts, in clusters that may be new. Other rows may follow them."""
    old, moved = _with_room(model, corpus, names, n_features)
    corpus = corpus.map(Block.placing, None)
    is_settled = np.zeros(len(moved.weights), dtype=bool)
    if old.assigner.pins is not None:
        is_settled[old.assigner.pins.find(moved)[0]] = True
        is_settled &= old.assigner.labels(moved.placing(None)) == moved.placed
    if is_settled.all():
        return labeling(old, corpus)
    moved = moved.take(~is_settled)
    is_counted = are_counted(old, moved.placing(old.assigner.labels(moved.placing(None))))
    model, pins = _pinning(steered(old, moved, is_counted, options), moved)

    encoded = corpus.map(old.vocabulary.encode)
    leaving = stack(encoded.sum(_changed_rows, old.assigner, model.assigner))
    joining = leaving.placing(None)
    joining = joining.placing(model.assigner.labels(joining))
    is_counted = are_counted(old, leaving)
    # A document that was never counted lends its cluster its words, but not its size.
    is_lending = is_counted | _are_pinned(joining, pins)
    leaving, n_rows = leaving.take(is_counted), old.n_rows
    n_rows += _sizes(joining.take(is_counted), len(n_rows)) - _sizes(leaving, len(n_rows))
    rows = (sums_of(block, model.n_clusters) for block in (leaving, joining.take(is_lending)))
    return labeling(with_new_leaves(transferred(model, *rows), n_rows), corpus)


def update_with_examples(
    model: TopicModel,
    batch: Corpus,
    n_features: int,
    options: FitOptions,
    *,
    names: list[str],
    grow: bool,
) -> Fit:
    """Pin and add a batch's placed rows, in clusters that may be new, and update with the rest."""
    model, examples = _with_room(model, batch, names, n_features)
    batch, known = batch.map(Block.placing, None), model.vocabulary
    if not len(examples.weights):
        return update(model, batch, n_features, options, grow=grow)
    model = steered(model, examples, np.zeros(len(examples.weights), dtype=bool), options)
    model, pins = _pinning(model, examples)
    joining = stack(batch.map(known.encode).sum(_pinned_rows, pins))
    n_rows = model.n_rows + _sizes(joining, model.n_clusters)
    rows = (sums_of(block, model.n_clusters) for block in (joining.take(np.arange(0)), joining))
    model = with_new_leaves(transferred(model, *rows), n_rows)
    rest = batch.map(_unpinned_rows, known, pins)
    return labeling(update(model, rest, n_features, options, grow=grow).model, batch)


def _with_room(
    model: TopicModel, corpus: Corpus, names: list[str], n_features: int
) -> tuple[TopicModel, Block]:
    """Add the new clusters and the placed rows' words. Return those rows, in their last place."""
    moved = stack(corpus.sum(placed_rows))
    model = model.widened(moved.counts.indices, n_features)
    warn_of_blank_examples(int(np.sum(moved.lengths == 0)))
    moved = model.vocabulary.encode(moved.take(moved.lengths > 0))
    assert moved.placed is not None
    if len(moved.placed):
        moved = moved.placing(Pins.of(moved, moved.placed, model.vocabulary).find(moved)[1])
    check_filled(names, model.n_clusters, moved.placed)
    return with_empty_clusters(model, list(names)), moved


def warn_of_blank_examples(n_blank: int) -> None:
    if n_blank:
        warn(
            f"{n_blank} of the documents that were given a cluster have no words, so they cannot "
            "be told from other empty ones and stay with those. Leave them out.",
        )


def check_filled(names: list[str], n_old: int, clusters: Any) -> None:
    """Require a document for each new cluster."""
    for cluster, name in enumerate(names, n_old):
        if cluster not in clusters:
            raise ValueError(
                f"The new cluster {name!r} would be empty: its documents have no words, or later "
                "copies of them are given another cluster. Give it other documents."
            )


def _pinning(model: TopicModel, moved: Block) -> tuple[TopicModel, Pins]:
    assert moved.placed is not None
    pins = Pins.of(moved, moved.placed, model.vocabulary)
    return replace(model, assigner=model.assigner.pinning(pins)), pins


def are_counted(model: TopicModel, block: Block) -> Bools:
    """Guess which rows the model counts where they are placed: those whose words it has there.

    No cluster has more of them than it has rows.
    """
    assert block.placed is not None
    if not len(block.placed):
        return np.zeros(0, dtype=bool)
    is_new = (
        model.statistics.counts[per_entry(block.counts, block.placed), block.counts.indices] == 0
    )
    clusters = np.where(row_sums(block.counts, is_new * 1.0) == 0, block.placed, UNPLACED)
    room = np.append(model.n_rows, [0])
    return np.asarray(rank_in_group(clusters) < room[clusters])


def _sizes(block: Block, n_clusters: int) -> Ints:
    assert block.placed is not None
    return np.bincount(block.placed, minlength=n_clusters)


def _are_pinned(block: Block, pins: Pins) -> Bools:
    return np.isin(np.arange(len(block.weights)), pins.find(block)[0])


def _changed_rows(block: Block, old: Routing, new: Routing) -> list[Block]:
    """Return the rows that count and change cluster, placed in their old one."""
    before = old.labels(block)
    is_changed = (before != new.labels(block)) & (block.weights * block.lengths > 0)
    return [block.placing(before).take(is_changed)]


def _pinned_rows(block: Block, pins: Pins) -> list[Block]:
    rows, clusters = pins.find(block)
    return placed_rows(block.take(rows).placing(clusters))


def _unpinned_rows(block: Block, vocabulary: Vocabulary, pins: Pins) -> Block:
    return block.take(~_are_pinned(vocabulary.encode(block), pins))


def _first_weights(model: TopicModel, block: Block, options: FitOptions) -> Floats:
    """Return a weight for each word that now occurs in two documents of themes, and else 0."""
    usage, is_theme = model.document_counts, np.arange(model.n_clusters) != model.taxonomy.other
    before = is_theme @ usage.counts / usage.one_document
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
