"""Learn again from documents, and from their reviews. See docs/method-updates.md.

1. The documents replace as many earlier ones in each center and cluster, and are regrouped.
2. A classifier learns from the reviewed ones, and gives every document its probabilities.
3. Each theme gets one center from those, and a table of words learns what the centers miss.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import softmax

from .._data.block import UNPLACED, Block
from .._data.corpus import LocalCorpus
from .._data.parts import Part, Parts
from .._data.vocabulary import Vocabulary
from .._fit import fit_hierarchy
from .._fit.options import FitOptions, prepare
from .._labels.decider import learn
from .._labels.features import MAX_SAMPLE_ROWS, MIN_PER_LEAF, Documents, build_describer
from .._labels.linear import Examples
from .._labels.scope import measure_familiarity
from .._model.lesson import Lesson
from .._model.routing import Stage
from .._model.statistics import Statistics, scaled_by_word
from .._model.topic_model import TopicModel
from .._numeric.sparse import divide, rank_in_group, total_by_label
from .._refine.assign import center_sums
from .._update.recount import forgetting
from .._update.shape import with_new_leaves
from .._update.update import centers_of, update
from .._utils.progress import Report
from .._utils.typing import Floats, Ints, Sparse
from .coder import Coder, Codes, Rules
from .counting import MAX_SAMPLED, Coded, count, finished
from .editing import (
    free_rows,
    holding_out,
    reviewing,
    with_batch_in_scope,
    with_columns,
    with_keyword_themes,
)
from .reading import Reading, corpus_of, joined, rows_with_themes, sample_of

N_ROUNDS = 2  # of step 1 alone; the second learns the word weights of the regrouped themes
# The classifier reads the tree's own themes, and finer topics: this many for each, within limits.
FINE_TOPICS, FEWEST_TOPICS, MOST_TOPICS = 4, 40, 120
REVIEW_WEIGHT = 5.0  # how many documents a reviewed one counts as, in its center and the table
PENALTY, N_STEPS = 1.0, 12  # of the table's ridge regression, and of its conjugate gradients
# The centers' share of a score falls from 1 to this. It is halfway at this many rows a theme.
CENTERS_SHARE, HALFWAY_ROWS = 0.3, 10
NEGLIGIBLE = 0.02  # a coefficient below this adds a few thousandths to a score
# Where reviews say little of a theme, documents that the tree gives it stand in for them:
FEWEST_EXAMPLES = 5  # for each theme, less the mean number of reviews
MOST_ERRORS = 8  # per confirmed row; beyond that, the reviewer has left the right ones blank
SURE_EXAMPLES = 2  # for each theme, if the reviewer has read hardly any but doubtful rows
TREE_SHARE = 0.5  # of the tree's probability, which is added for a theme that nobody has read


def refit(
    coder: Coder, parts: Parts[Part], options: FitOptions, report: Report, *, has_y: bool
) -> Coded:
    """Return the coder that has learned from X, and counts X."""
    reader, readings = coder.reader.extended(parts)
    coder, before = with_columns(coder, reader, None), coder.model
    if has_y:
        coder = reviewing(coder, rows_with_themes(readings, before.taxonomy.other_name), "y")[0]
    sample = sample_of(readings, MAX_SAMPLED)
    coder = with_keyword_themes(with_columns(coder, reader, sample), sample, options)
    model = with_new_leaves(coder.model).opened_since(before)

    readings = readings.map(holding_out, Rules(model, coder.scope), False)
    sizes, gathered = readings.sum(_sizes_and_reviewed, Rules(model, coder.scope))
    if not sizes.any():
        raise ValueError("X holds no words to learn from. Pass the documents, or use move.")
    reviewed = sample_of(Parts([joined(gathered)]), MAX_SAMPLED)
    model = forgetting(with_columns(replace(coder, model=model), reader, reviewed).model, sizes)
    corpus = corpus_of(readings.map(free_rows), reader.n_columns, model.n_scores, report)
    # From under one correction a theme, the classifier would learn less than the centers know.
    teaches = len(reviewed) >= (1 if has_y else model.n_clusters)
    for _ in range(1 if teaches else N_ROUNDS):
        learned = update(model, corpus, reader.n_columns, options, grow=False, replaces=True).model
        model = model.widened(learned.vocabulary.words, reader.n_columns)
        model = replace(model, assigner=learned.assigner, word_weights=learned.word_weights)
    coder = with_batch_in_scope(coder, model, sample)
    if teaches:
        coder = _taught(coder, reviewed, sample, sizes.sum(), options)
    coded, ledger = count(coder, readings, _nowhere)
    return finished(coded, ledger, sample)


def _sizes_and_reviewed(rows: Reading, rules: Rules) -> tuple[Floats, list[Reading]]:
    codes = rules.code(rows)
    sizes = total_by_label(codes.clusters, rows.weights * ~rows.is_empty, rules.model.n_clusters)
    reviewed = rows.having(placed=codes.clusters).take(codes.is_reviewed & ~rows.is_empty)
    return sizes, [reviewed]


def _nowhere(rows: Reading, codes: Codes) -> Ints:
    return np.full(len(rows), UNPLACED)


def _taught(
    coder: Coder, reviewed: Reading, sample: Reading, total: float, options: FitOptions
) -> Coder:
    """Replace the routing by one stage that follows the reviews. X's rows weigh `total` in all."""
    is_strange = coder.code(reviewed).nearness < 1
    coder = coder.familiar_with(reviewed.take(is_strange), reviewed.placed[is_strange])
    model, codes = coder.model, coder.code(sample)
    is_open = (codes.nearness >= 1) & ~codes.is_blank & ~np.isin(sample.keys, reviewed.keys)
    others = sample.take(np.flatnonzero(is_open)[:MAX_SAMPLE_ROWS])
    rows = joined([reviewed, others.having(placed=np.full(len(others), UNPLACED))])
    rows = rows.having(weights=np.ones(len(rows)))
    block, labels = model.vocabulary.encode(rows.block()).placing(None), rows.placed
    assert labels is not None

    by_tree, earlier = model.assigner.probabilities(block), model.assigner.stages[0].lesson
    n_absent = len(model.taxonomy.reviewed_keys) - len(reviewed)
    n_elsewhere = 0 if earlier is None else min(earlier.n_reviewed, n_absent)
    examples, is_unread = _with_stand_ins(labels, by_tree, n_elsewhere)
    chances = _classified(model, rows, block, examples, options)
    chances += TREE_SHARE * by_tree * is_unread
    chances /= chances.sum(axis=1, keepdims=True)
    chances[: len(reviewed)] = np.eye(model.n_clusters)[reviewed.placed]

    weights = np.where(labels == UNPLACED, 1, REVIEW_WEIGHT)
    stage = _one_center_each(model, replace(block, weights=weights), chances.argmax(axis=1), total)
    lesson = _lesson(
        stage, replace(block, weights=weights), chances[:, stage.targets], labels == UNPLACED
    )
    lesson = replace(lesson, n_reviewed=len(reviewed) + n_elsewhere)
    recent = model.recent and replace(model.recent, n_centers=len(stage.targets))
    routing = model.assigner.restarted(replace(stage, lesson=lesson))
    return replace(coder, model=replace(model, assigner=routing, recent=recent))


def _with_stand_ins(labels: Ints, by_tree: Floats, n_elsewhere: int) -> tuple[Ints, Floats]:
    """Label further rows as the tree does, so that the examples are like a random sample.

    A theme gets as many as are missing if the reviewer read few of its rows, wrote no name but
    those of other themes, wrote only corrections, or read only doubtful rows. `n_elsewhere` more
    stand for the reviews that taught the tree before, and are not in X. Also return 1 for each
    theme that nobody has read.
    """
    n_clusters, guesses, is_read = by_tree.shape[1], by_tree.argmax(axis=1), labels != UNPLACED
    sizes, n_read = np.bincount(guesses, minlength=n_clusters), int(is_read.sum())
    read, named = (np.bincount(each[is_read], minlength=n_clusters) for each in (guesses, labels))
    shares, n_confirmed = sizes / sizes.sum(), int(np.sum(guesses == labels))
    expected = sizes * (divide(read * (read - 1.0), sizes * 1.0).sum() / n_read)
    is_unread = (named == 0) & (read < FEWEST_EXAMPLES / 2)
    # Of a random sample, half is surer than its theme's median.
    by_doubt = np.argsort(-by_tree.max(axis=1), kind="stable")
    is_sure = np.empty(len(labels), dtype=bool)
    is_sure[by_doubt] = 2 * rank_in_group(guesses[by_doubt]) < sizes[guesses[by_doubt]]
    n_sure = np.bincount(guesses[is_sure & is_read], minlength=n_clusters)
    is_doubtful = 5 * n_sure.sum() < n_read
    wanted = np.maximum.reduce([
        is_doubtful * (SURE_EXAMPLES - n_sure),
        expected - 2 * np.sqrt(expected) - read,
        is_unread * np.minimum(shares * n_clusters, 1) * n_read / np.count_nonzero(named),
        2 * shares * (n_read - (1 + MOST_ERRORS) * n_confirmed),
        np.maximum(FEWEST_EXAMPLES - n_read / n_clusters, named == 0),
    ])  # fmt: skip
    wanted += shares * n_elsewhere
    # They come from the surer half of a theme's rows, which are in random order.
    free = np.flatnonzero(is_sure & ~is_read)
    chosen = free[rank_in_group(guesses[free]) < wanted[guesses[free]]]
    examples = labels.copy()
    examples[chosen] = guesses[chosen]
    return examples, 1.0 * ((named == 0) & (is_unread | (n_confirmed * MOST_ERRORS < n_read)))


def _classified(
    model: TopicModel, rows: Reading, block: Block, examples: Ints, options: FitOptions
) -> Floats:
    """Return each row's probabilities, as TopicClassifier would learn them from the examples."""
    n_words, is_example = block.counts.shape[1], examples != UNPLACED
    size = np.clip(
        FINE_TOPICS * model.n_clusters, FEWEST_TOPICS, max(MOST_TOPICS, model.n_clusters)
    )
    options = replace(
        options,
        n_clusters=int(max(min(size, len(rows) // MIN_PER_LEAF), 1)),
        max_depth=None,
        min_size=0,
        two_levels=False,
    )
    corpus = LocalCorpus(blocks=(), width=size).dividing(block)
    fine = fit_hierarchy(prepare(corpus, options)).model.widened(np.arange(n_words), n_words)
    frequencies = np.bincount(block.counts.indices, minlength=n_words)
    documents = Documents(np.arange(len(rows)), examples, rows.weights)
    describer = build_describer([model, fine], frequencies, rows.counts, documents)
    features = describer.describe(rows.counts)

    classes, codes = np.unique(examples[is_example], return_inverse=True)
    labels = examples.copy()
    labels[is_example] = codes
    corpus_rows = Examples(features, labels, rows.weights, n_words)
    labeled, topics = corpus_rows.take(is_example), describer.main_topics(features)
    familiarity = measure_familiarity(labeled, corpus_rows, topics, model.word_weights)
    decider = learn(labeled, corpus_rows, familiarity, np.zeros(len(classes), bool))[0]
    chances = np.zeros((len(rows), model.n_clusters))
    chances[:, classes] = decider.probabilities(features)
    return chances


def _one_center_each(model: TopicModel, block: Block, labels: Ints, total: float) -> Stage:
    """Sum the rows into centers, beside what each cluster has kept of its earlier documents."""
    first, n_words = model.assigner.stages[0], block.counts.shape[1]
    centers = centers_of(first)
    assert centers.emphasis is not None
    weights = total_by_label(first.vocabulary.words, centers.emphasis.weights, n_words)
    is_shared = np.bincount(block.counts.indices, minlength=n_words) > 1
    centers = replace(
        centers, emphasis=replace(centers.emphasis, weights=np.where(weights, weights, is_shared))
    )
    added = Statistics(*center_sums(centers.read(block), labels, model.n_clusters))
    added *= total / block.weights.sum()
    kept = Statistics(scaled_by_word(model.statistics.counts, weights), model.statistics.sizes)
    scale = divide(
        kept.sizes.sum() * added.masses.sum(), np.asarray(added.sizes.sum() * kept.masses.sum())
    )
    has_center = model.assigner.leads_to(0).any(axis=0)
    statistics = added + replace(kept * float(scale), sizes=kept.sizes).scaled(
        has_center.astype(float)
    )
    targets = np.flatnonzero(statistics.masses > 0)
    centers = replace(centers, statistics=statistics.take(targets))
    return Stage(Vocabulary(np.arange(n_words), n_words, has_counts=True), centers, targets)


def _lesson(stage: Stage, block: Block, chances: Floats, is_open: np.ndarray) -> Lesson:
    """Fit the table to what the centers leave of `chances`, and make it as sure as those are."""
    n_rows, n_words = block.counts.shape
    frequencies = np.bincount(block.counts.indices, minlength=n_words)
    words = np.flatnonzero(frequencies >= min(2, frequencies.max()))
    answers = np.flatnonzero(np.bincount(chances.argmax(axis=1)))
    idf = 1 + np.log((1 + n_rows) / (1 + frequencies[words]))
    empty = sparse.csr_array((len(answers), len(words)))
    share = CENTERS_SHARE + (1 - CENTERS_SHARE) / (1 + n_rows / (HALFWAY_ROWS * chances.shape[1]))
    vocabulary = Vocabulary(words, n_words, True)
    lesson = Lesson(vocabulary, idf, answers, empty, np.zeros(len(answers)), share)

    by_centers = stage.probabilities(block)
    residuals = (chances - share * by_centers)[:, answers]
    intercepts = residuals.mean(axis=0)
    table = _ridge(lesson.features(block), residuals - intercepts, block.weights).T
    lesson = replace(
        lesson,
        table=sparse.csr_array(table * (abs(table) > NEGLIGIBLE), dtype=float),
        intercepts=intercepts,
    )
    if not is_open.any():
        return lesson
    # The classifier's probabilities are calibrated on the reviewed rows, each held out in turn.
    logits, sureness = (
        lesson.logits(block, by_centers)[is_open],
        chances[is_open].max(axis=1).mean(),
    )

    def excess(sharpness: float) -> float:
        return float(softmax(sharpness * logits, axis=1).max(axis=1).mean() - sureness)

    low, high = 0.1, 10.0
    if excess(low) < 0 < excess(high):
        return replace(lesson, sharpness=float(brentq(excess, low, high, xtol=1e-3)))
    return replace(lesson, sharpness=low if excess(low) >= 0 else high)


def _ridge(features: Sparse, targets: Floats, weights: Floats) -> Floats:
    """Solve (Xᵀ W X + PENALTY) B = Xᵀ W Y for all columns at once, by conjugate gradients.

    scikit-learn's Ridge takes the columns in turn, which costs several times as much.
    """
    X = features.astype(np.float32)
    weighted = (X.T * weights.astype(np.float32)).tocsr()
    diagonal = weighted.multiply(X.T).sum(axis=1) + PENALTY
    inverse_diagonal = (1 / diagonal[:, None]).astype(np.float32)
    residual = weighted @ targets.astype(np.float32)
    solution, direction = np.zeros_like(residual), inverse_diagonal * residual
    size = np.einsum("ij,ij->j", residual, direction)
    for _ in range(N_STEPS):
        image = weighted @ (X @ direction) + PENALTY * direction
        step = divide(size, np.einsum("ij,ij->j", direction, image)).astype(np.float32)
        solution += step * direction
        residual -= step * image
        scaled = inverse_diagonal * residual
        size, before = np.einsum("ij,ij->j", residual, scaled), size
        direction = scaled + divide(size, before).astype(np.float32) * direction
    return np.asarray(solution)
