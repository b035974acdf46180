"""The recipes for a fit, one to a file, and which of them the options ask for."""

from dataclasses import replace

from .._model.taxonomy import Taxonomy
from .._model.topic_model import Scores
from .._moments.grow import Limits
from .mixed import choose_n_topics, fit_mixed_flat, fit_mixed_tree
from .options import Fit, Training
from .paper import fit_paper_flat, fit_paper_tree
from .tree import fit_flat, fit_tree


def fit_hierarchy(training: Training) -> Fit:
    """Fit a tree."""
    options, choose = training.options, training.options.n_clusters is None
    most = min(options.most_leaves, training.survey.n_rows)
    limits = Limits(min(options.n_clusters or most, most), options.max_depth, options.min_size)
    if options.refine and not options.alpha0:
        return _named(fit_tree(training, limits, choose=choose), training)
    scores: Scores = ()
    if choose:  # the default recipe chooses for the others
        clusters = fit_tree(training, Limits(most), choose=True).model
        wanted, scores = clusters.n_clusters, clusters.auto_scores
        if options.alpha0:
            wanted, scores = choose_n_topics(training, wanted)
        limits = limits._replace(n_leaves=min(wanted, most))
    fit = (fit_mixed_tree if options.alpha0 else fit_paper_tree)(training, limits)
    return fit._replace(model=replace(fit.model, auto_scores=scores))


def _named(fit: Fit, training: Training) -> Fit:
    """Give the themes' clusters their names."""
    if training.guidance is None or fit.themes is None:
        return fit
    names = (training.guidance.names[theme] if theme >= 0 else None for theme in fit.themes)
    return fit._replace(model=replace(fit.model, taxonomy=Taxonomy.of(names)))


def fit_topics(training: Training, n_topics: int) -> Fit:
    """Fit flat topics."""
    if training.options.alpha0:
        return fit_mixed_flat(training, n_topics)
    return (fit_flat if training.options.refine else fit_paper_flat)(training, n_topics)
