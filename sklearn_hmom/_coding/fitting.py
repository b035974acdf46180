"""Fit a coder: find the themes, give them their ids and categories, and set Other apart."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._data.block import UNPLACED
from .._data.parts import Parts
from .._data.targets import check_themes, warn_of_doubtful_classes
from .._fit import fit_hierarchy
from .._fit.guidance import Guidance
from .._fit.options import Fit, FitOptions, prepare
from .._fit.parameters import check_room_for_themes, search_width, warn_of_doubtful_fit
from .._model.taxonomy import Taxonomy
from .._model.topic_model import TopicModel
from .._model.tree import prune
from .._numeric.sparse import total_by_label
from .._update.naming import with_categories
from .._update.shape import MAX_CATEGORIES, with_empty_clusters
from .._utils.checks import spelling
from .._utils.progress import Report
from .._utils.typing import Ints
from .._utils.warning import warn
from .codebook import Entry
from .coder import Coder, Codes, Rules
from .counting import MAX_SAMPLED, Coded, count, finished
from .ledger import Ledger
from .reader import Reader
from .reading import Reading, corpus_of, rows_with_themes, sample_of
from .scope import Scope

MIN_CATEGORIES = 3


def fit_coder(
    reader: Reader,
    readings: Parts[Reading],
    entries: Sequence[Entry],
    other: str | None,
    options: FitOptions,
    report: Report,
    *,
    guided: bool,
) -> Coded:
    """Fit to counted rows. `entries` are the themes that the user has described."""
    other_entry = next((e for e in entries if other and spelling(e.name) == spelling(other)), None)
    entries = [entry for entry in entries if entry is not other_entry]
    examples = rows_with_themes(readings, other) if guided else None
    guidance, names, themes = _guidance(reader, entries, examples, other)
    check_room_for_themes(len(names), options)
    if options.n_clusters is not None and guidance is not None:  # the others' clusters are empty
        n_unmatched = len(names) - len(np.unique(guidance.themes[guidance.block.lengths > 0]))
        options = replace(options, n_clusters=max(options.n_clusters - n_unmatched, 1))

    # A text without words may have a vector, and must not get a theme by it.
    learned = readings.map(_with_words) if other and reader.landmarks is not None else readings
    training = prepare(
        corpus_of(learned, reader.n_columns, search_width(options), report), options, guidance
    )
    fit = fit_hierarchy(training)
    warn_of_doubtful_fit(training, fit.model, expects_blanks=other is not None)
    if fit.model.n_clusters == 1 and options.n_clusters is None and options.max_depth != 0:
        warn(
            "Found only one theme: the texts are too few or too alike for any split to beat "
            "chance. Give more texts, or ask for a number, as in TopicTree(5).",
            ConvergenceWarning,
        )
    if options.max_depth is not None:  # regrouping could deepen the tree
        fit = fit._replace(categories=None)
    model = _with_taxonomy(fit, names, entries, other_entry or (Entry(other) if other else None))
    if examples is not None:
        clusters = [model.taxonomy.cluster(name) for name in [*names, *[other] * bool(other)]]
        taxonomy = model.taxonomy.with_reviews(
            examples.document_keys, np.take(clusters, themes).astype(np.intp)
        )
        model = replace(model, taxonomy=taxonomy)

    sample = sample_of(readings, MAX_SAMPLED)
    n_landmarks = 0 if reader.landmarks is None else len(reader.landmarks._atlas.fine.landmarks)
    labels, weights = Rules(model).code(sample).clusters, reader.word_weights(model)
    scope = Scope.of(sample, labels, model.taxonomy, weights, n_landmarks)
    coder = Coder(model, scope, reader=reader, ledger=Ledger.empty())
    homes = _homes_but_for_blanks if learned is not readings else _homes
    coded, ledger = count(coder, readings, homes)
    # The search took rows of weight 0 for blanks.
    model = replace(coded.coder.model, has_blanks=bool(ledger.is_blank.any()))
    return finished(coded._replace(coder=replace(coded.coder, model=model)), ledger, sample)


def _with_words(rows: Reading) -> Reading:
    return rows.take(~rows.is_empty)


def _homes(rows: Reading, codes: Codes) -> Ints:
    """A fit counts its examples in their themes, and the other rows by their words."""
    return np.where(codes.is_reviewed, codes.clusters, codes.by_words)


def _homes_but_for_blanks(rows: Reading, codes: Codes) -> Ints:
    return np.where(rows.is_empty, codes.clusters, _homes(rows, codes))


def _guidance(
    reader: Reader, entries: Sequence[Entry], examples: Reading | None, other: str | None
) -> tuple[Guidance | None, list[str], Ints]:
    """Return what steers the search, the given themes' names, and each example's among them.

    An example of Other has the position after the last.
    """
    guidance = None
    themes: Ints = np.arange(0)
    if entries:
        keywords = [word for entry in entries for word in entry.search_terms]
        owners = np.repeat(np.arange(len(entries)), [len(entry.search_terms) for entry in entries])
        block = Reading(np.ones(len(keywords)), counts=reader.count_keywords(keywords)).block()
        if unmatched := [word for word, n in zip(keywords, block.lengths, strict=True) if not n]:
            warn(
                f"The keywords {unmatched} match no document. Check their spelling, and use the "
                "forms that the texts do: without an encoder, a keyword matches only its own words."
            )
        is_keyword = np.ones(len(keywords), dtype=bool)
        guidance = Guidance(block, owners, is_keyword, tuple(entry.name for entry in entries))
    if examples is not None and len(examples):
        themes, given = check_themes(examples.themes, len(examples))
        remedy = "leave them blank in place of {!r}"
        warn_of_doubtful_classes(np.array(given, dtype=object), themes, remedy=remedy)
        own = [name for name in given if not other or spelling(name) != spelling(other)]
        themes = np.array([own.index(name) if name in own else UNPLACED for name in given])[themes]
        documents = examples.having(placed=themes).take(themes != UNPLACED).whole_documents()
        assert documents.placed is not None
        is_keyword = np.zeros(len(documents.weights), dtype=bool)
        later = Guidance(documents.placing(None), documents.placed, is_keyword, tuple(own))
        guidance = later if guidance is None else guidance.followed_by(later)  # which come first
    names = [] if guidance is None else list(guidance.names)
    return guidance, names, np.where(themes == UNPLACED, len(names), themes)


def _with_taxonomy(
    fit: Fit, names: list[str], entries: Sequence[Entry], other: Entry | None
) -> TopicModel:
    """Add the given themes that got no cluster, and Other. Give all their ids and categories.

    The tree gets its new leaves and shape once the rows have been counted.
    """
    model = replace(fit.model, assigner=replace(fit.model.assigner, pins=None))
    categories = top_categories(model) if fit.categories is None else fit.categories
    missing = [name for name in names if name not in model.taxonomy.names]
    if missing:
        warn(
            f"The themes {missing} are empty: their keywords or examples match no document. Give "
            "them other ones, or move some documents there."
        )
    added: list[str | None] = [*missing, *([other.name] if other else [])]
    model = with_empty_clusters(model, added)
    described = {spelling(entry.name): entry for entry in (*entries, *([other] if other else []))}
    by_cluster = [described.get(spelling(name or "")) for name in model.taxonomy.names]
    taxonomy = _identified(model.taxonomy, by_cluster)
    if other is not None:
        taxonomy = replace(taxonomy, other_id=taxonomy.themes[-1].id)
        model = replace(model, assigner=replace(model.assigner, blank=model.n_clusters - 1))

    categories = np.append(categories, categories.max() + 1 + np.arange(len(added)))
    model = with_found_categories(replace(model, taxonomy=taxonomy), categories)
    homes = {c: e.category for c, e in enumerate(by_cluster) if e and e.category and e is not other}
    for category in np.unique(categories[list(homes)]):
        # Discovered themes join the user's category that holds most of their own.
        members, votes = np.flatnonzero(categories == category).tolist(), dict[str, float]()
        for cluster in (cluster for cluster in members if cluster in homes):
            votes[homes[cluster]] = votes.get(homes[cluster], 0) + model.topics.weights[cluster]
        best = max(votes, key=votes.__getitem__)
        if 2 * votes[best] > model.topics.weights[members].sum():
            homes = dict.fromkeys(members, best) | homes
    if other is not None and other.category:
        homes[model.n_clusters - 1] = other.category
    return replace(model, taxonomy=with_categories(model.taxonomy, homes))


def _identified(taxonomy: Taxonomy, entries: list[Entry | None]) -> Taxonomy:
    """Give each cluster the id, description and keywords of its entry, and the others new ids."""
    next_id = max((e.id + 1 for e in entries if e and e.id is not None), default=0)
    themes = []
    for theme, entry in zip(taxonomy.themes, entries, strict=True):
        if entry is None or (id_ := entry.id) is None:
            id_, next_id = next_id, next_id + 1
        if entry is not None:
            theme = replace(
                theme, description=entry.description or "", keywords=entry.keywords or ()
            )
        themes.append(replace(theme, id=id_))
    return Taxonomy(tuple(themes), next_id)


def top_categories(model: TopicModel) -> Ints:
    """Return each cluster's category, where those are the tree's top nodes: about √k of them."""
    tree = model.hierarchy
    n_categories = np.clip(round(model.n_clusters**0.5), MIN_CATEGORIES, MAX_CATEGORIES)
    return prune(tree, np.arange(len(tree.splits)) < n_categories - 1)[1]


def with_found_categories(model: TopicModel, categories: Ints) -> TopicModel:
    """Record each cluster's category, the largest first. A named node passes its name on."""
    taxonomy = model.taxonomy
    sizes = total_by_label(categories, model.topics.weights)
    for category in np.argsort(-sizes.round(12), kind="stable"):
        clusters = np.flatnonzero(categories == category).tolist()
        same = (group for group in taxonomy.groups if taxonomy.clusters_in(group) == clusters)
        if (group := next(same, None)) is None:
            taxonomy = taxonomy.in_category(clusters, None)
        else:
            taxonomy = taxonomy.changing_group(group, is_category=True)
    return replace(model, taxonomy=taxonomy)
