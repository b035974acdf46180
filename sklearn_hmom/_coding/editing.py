"""Change a coder by documents: split and drop themes, move texts, and add batches."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from .._data.block import UNPLACED
from .._data.corpus import Corpus
from .._data.parts import Part, Parts
from .._data.targets import check_themes
from .._fit.options import FitOptions
from .._fit.parameters import search_width
from .._model.topic_model import TopicModel
from .._numeric.sparse import divide, sum_by_label
from .._update.arguments import as_clusters
from .._update.edit import drop_cluster, fit_parts, split_cluster
from .._update.move import are_counted, check_filled, steered
from .._update.shape import with_empty_clusters, with_new_leaves
from .._update.update import update
from .._utils.progress import Report
from .._utils.typing import Floats, Ints, Sparse
from .coder import Coder, Codes, Rules
from .counting import MAX_SAMPLED, Coded, count, finished, named
from .ledger import NO_KEY, Ledger
from .reader import Reader
from .reading import Reading, corpus_of, rows_with_themes, sample_of


def renumbered(coded: Coded, model: TopicModel, places: Ints) -> Coded:
    """Take over a model in which cluster c has become `places[c]`."""
    coder = replace(coded.coder, model=model, ledger=coded.coder.ledger.renumbered(places))
    return Coded(named(coder), places[coded.labels])


def split(
    coder: Coder, cluster: int, parts: Parts[Part], options: FitOptions, report: Report
) -> Coded:
    readings = coder.reader.read_for_passes(parts)
    if cluster == coder.model.taxonomy.other:
        return _open_other(coder, readings, options)
    model = split_cluster(coder.model, cluster, _placed(coder, readings, options, report), options)
    added = model.n_rows.copy()
    added[: coder.model.n_clusters] *= np.arange(coder.model.n_clusters) == cluster
    return _shared_out(coder, model, cluster, np.arange(coder.model.n_clusters), added, readings)


def drop(
    coder: Coder, cluster: int, parts: Parts[Part], options: FitOptions, report: Report
) -> Coded:
    readings = coder.reader.read_for_passes(parts)
    model, places = drop_cluster(coder.model, cluster, _placed(coder, readings, options, report))
    added = model.n_rows - np.delete(coder.model.n_rows, cluster)
    return _shared_out(coder, model, cluster, places, added, readings)


def _placed(coder: Coder, readings: Parts[Reading], options: FitOptions, report: Report) -> Corpus:
    placed = readings.map(Rules(coder.model, coder.scope).placing)
    return corpus_of(placed, coder.reader.n_columns, _width(coder, options), report)


def _width(coder: Coder, options: FitOptions) -> int:
    return max(search_width(options), coder.model.n_scores)


def _shared_out(
    old: Coder,
    model: TopicModel,
    cluster: int,
    places: Ints,
    added: Ints,
    readings: Parts[Reading],
) -> Coded:
    """Move a cluster's entries to where X has them, or else as `added` says that its rows went."""
    coded, seen = count(replace(old, model=model), readings, None)
    ledger = old.ledger.shared_out(cluster, places, seen, added)
    return finished(coded, ledger, sample_of(readings, MAX_SAMPLED))


def _open_other(coder: Coder, readings: Parts[Reading], options: FitOptions) -> Coded:
    """Divide Other's rows. The most scattered part stays, and each of the others opens a theme."""
    model, other = coder.model, coder.model.taxonomy.other
    assert other is not None
    sample = sample_of(readings, MAX_SAMPLED)
    codes = coder.code(sample)
    rows = sample.take((codes.clusters == other) & ~codes.is_reviewed & ~sample.is_empty)
    inside = corpus_of(Parts([rows]), coder.reader.n_columns, search_width(options))
    parts = Rules(fit_parts(inside, other, options))
    labels = parts.code(rows).clusters
    staying = _cohesion(rows.counts, labels, sample.counts).argmin()
    rows, labels = rows.take(labels != staying), labels[labels != staying]
    rows = rows.having(placed=model.n_clusters + labels - (labels > staying))
    model = with_empty_clusters(model, [None] * (parts.model.n_clusters - 1))
    opened = with_columns(replace(coder, model=model), coder.reader, rows)
    taught = _taught(opened, rows, coder.ledger.find(rows.keys), options)
    coded, seen = count(taught, readings, partial(_counted_in, ledger=coder.ledger))
    return finished(coded, coder.ledger.following(seen), sample)


def _cohesion(counts: Sparse, labels: Ints, corpus: Sparse) -> Floats:
    """Return the mean tf-idf cosine of two rows of each group."""
    vectors, sizes = TfidfTransformer().fit(corpus).transform(counts), np.bincount(labels)
    sums = sum_by_label(sparse.csr_array(vectors), labels, np.ones(len(labels)), len(sizes))
    return divide(sums.power(2).sum(axis=1) - sizes, sizes * (sizes - 1.0))


def move(coder: Coder, parts: Parts[Part], options: FitOptions) -> Coded:
    """Place the texts that have a theme. A text that is already so placed changes nothing."""
    reader, readings = coder.reader.extended(parts)
    rows = rows_with_themes(readings, coder.model.taxonomy.other_name)
    old = with_columns(coder, reader, rows)
    reviewed, rows = reviewing(old, rows, "to")
    before = old.code(rows)
    is_new = ~before.is_reviewed | (before.clusters != rows.placed)
    was, now = (each.model.taxonomy.reviewed(rows.document_keys) for each in (old, reviewed))
    if np.array_equal(was, now):
        return count(coder, coder.reader.read_for_passes(parts), None)[0]

    is_new &= rows.placed != UNPLACED
    rows, ledger = rows.take(is_new), coder.ledger
    if (ledger.keys == NO_KEY).any():
        block = old.model.vocabulary.encode(rows.block()).placing(before.clusters[is_new])
        is_claimed = are_counted(old.model, block) & (ledger.find(rows.keys) == UNPLACED)
        ledger = ledger.claiming(rows.keys[is_claimed], before.clusters[is_new][is_claimed])
    taught = _taught(reviewed, rows, ledger.find(rows.keys), options)
    homes = partial(_before_move, ledger=ledger, old=Rules(old.model, old.scope))
    coded, seen = count(taught, readings, homes)
    return finished(coded, ledger.following(seen), sample_of(readings, MAX_SAMPLED))


def _counted_in(rows: Reading, codes: Codes, ledger: Ledger) -> Ints:
    found = ledger.find(rows.keys)
    return np.where(found == UNPLACED, codes.clusters, found)


def _before_move(rows: Reading, codes: Codes, ledger: Ledger, old: Rules) -> Ints:
    """A reviewed text that was never counted lends its words to its theme, but not its size."""
    found, earlier = ledger.find(rows.keys), old.code(rows)
    lent = np.where(earlier.is_reviewed, earlier.clusters, UNPLACED)
    return np.where(found != UNPLACED, found, np.where(codes.is_reviewed, lent, codes.clusters))


def add_batch(
    coder: Coder,
    parts: Parts[Part],
    options: FitOptions,
    report: Report,
    *,
    grow: bool,
    guided: bool,
) -> Coded:
    """Add documents. Those of Other teach no theme, but are searched for new ones with `grow`."""
    reader, readings = coder.reader.extended(parts)
    before = coder.model
    examples = rows_with_themes(readings, before.taxonomy.other_name) if guided else None
    coder = with_columns(coder, reader, examples)
    if examples is not None and len(examples):
        coder, examples = reviewing(coder, examples, "y")
        examples = examples.take(examples.placed != UNPLACED)
        coder = _taught(coder, examples, np.full(len(examples), UNPLACED), options)
        coder = replace(coder, model=with_new_leaves(coder.model))
    sample = sample_of(readings, MAX_SAMPLED)
    coder = with_keyword_themes(coder, sample, options)

    readings = readings.map(holding_out, Rules(coder.model, coder.scope), grow)
    corpus = corpus_of(readings.map(free_rows), reader.n_columns, _width(coder, options), report)
    model = update(coder.model, corpus, reader.n_columns, options, grow=grow).model.opened_since(
        before
    )
    coded, ledger = count(with_batch_in_scope(coder, model, sample), readings, _after_update)
    return finished(coded, coder.ledger + ledger, sample, before.taxonomy)


def holding_out(rows: Reading, rules: Rules, learns_from_strangers: bool) -> Reading:
    """Place the rows that the centers are not to learn from."""
    codes = rules.code(rows)
    is_held = codes.is_reviewed | (codes.is_blank if learns_from_strangers else codes.nearness < 1)
    return rows.having(placed=np.where(is_held, codes.clusters, UNPLACED))


def free_rows(rows: Reading) -> Reading:
    return rows.take(rows.placed == UNPLACED).having(placed=None)


def _after_update(rows: Reading, codes: Codes) -> Ints:
    return np.where(rows.placed == UNPLACED, codes.by_words, UNPLACED)


def with_batch_in_scope(old: Coder, model: TopicModel, sample: Reading) -> Coder:
    """Make the words familiar of the new rows that fitted a theme, or have opened one."""
    if old.scope is None:
        return replace(old, model=model)
    sample = sample.take(old.ledger.find(sample.keys) == UNPLACED)
    codes = Rules(model, old.scope).code(sample)
    n_centers, first = len(old.model.assigner.stages[0].targets), model.assigner.stages[0]
    has_opened = np.zeros(len(sample), dtype=bool)
    if len(first.targets) > n_centers and len(sample):
        has_opened = first.answers(model.vocabulary.encode(sample.block())) >= n_centers
    clusters = np.where(
        has_opened & ~codes.is_reviewed & ~codes.is_blank, codes.by_words, codes.clusters
    )
    return replace(old, model=model).familiar_with(sample, clusters)


def with_keyword_themes(coder: Coder, sample: Reading, options: FitOptions) -> Coder:
    """Start each theme that no document has matched so far from the rows that hold a keyword."""
    model = coder.model
    for cluster in np.flatnonzero(~model.assigner.leads_to(0).any(axis=0)).tolist():
        theme = model.taxonomy.themes[cluster]
        if cluster != model.taxonomy.other:
            keywords = coder.reader.count_keywords(
                list(theme.keywords or [str(theme.name)]), words_only=True
            ).sign()
            hits = (sample.counts.sign().astype(float) @ keywords.T).toarray()
            rows = sample.take(((hits == keywords.sum(axis=1)) & (hits > 0)).any(axis=1))
            rows = rows.having(placed=np.full(len(rows), cluster), weights=np.ones(len(rows)))
            coder = _taught(
                with_columns(coder, coder.reader, rows), rows, np.full(len(rows), UNPLACED), options
            )
    return coder


def with_columns(coder: Coder, reader: Reader, rows: Reading | None) -> Coder:
    """Take over a reader that has learned further columns, and add the words of some rows."""
    words = np.arange(0) if rows is None else rows.counts.indices
    return replace(coder, reader=reader, model=coder.model.widened(words, reader.n_columns))


def reviewing(coder: Coder, rows: Reading, argument: str) -> tuple[Coder, Reading]:
    """Record the themes of some rows, and open the new ones. Return the rows, placed by that.

    A name in `y` is from then on the user's. Of a document's passages, only one may be placed.
    """
    positions, themes = check_themes(
        rows.themes, len(rows), argument, numbers_are_names=argument == "y"
    )
    found, names = as_clusters(themes, coder.model.taxonomy, argument)
    clusters = found[positions]
    rows, clusters = rows.take(clusters != UNPLACED), clusters[clusters != UNPLACED]
    model = with_empty_clusters(coder.model, list(names))
    taxonomy = model.taxonomy.with_reviews(rows.document_keys, clusters)
    check_filled(names, coder.model.n_clusters, taxonomy.reviewed(rows.document_keys))
    for cluster in np.unique(clusters).tolist() if argument == "y" else ():
        taxonomy = taxonomy.changing(cluster, is_given=True)
    coder = replace(coder, model=replace(model, taxonomy=taxonomy))
    codes = coder.code(rows)
    return coder, rows.having(placed=np.where(codes.is_reviewed, codes.clusters, UNPLACED))


def _taught(coder: Coder, rows: Reading, homes: Ints, options: FitOptions) -> Coder:
    """Draw the centers toward placed rows, and make their words familiar."""
    block = coder.model.vocabulary.encode(rows.block())
    has_words = block.lengths > 0
    if not has_words.any():
        return coder
    model = steered(coder.model, block.take(has_words), (homes != UNPLACED)[has_words], options)
    is_new = (homes == UNPLACED) | (homes == model.taxonomy.other)
    distinct = sample_of(Parts([rows.take(is_new)]), MAX_SAMPLED)
    return replace(coder, model=model).familiar_with(distinct, distinct.placed)
