"""The recipes for a fit, one to a file, and which of them the options ask for."""

from .._moments.grow import Limits
from .auto import choose_n_clusters
from .mixed import fit_mixed_flat, fit_mixed_tree
from .options import Fit, Training
from .paper import fit_paper_flat, fit_paper_tree
from .tree import fit_flat, fit_tree


def fit_hierarchy(training: Training) -> Fit:
    """Fit a tree."""
    options = training.options
    wanted = options.n_clusters or max(choose_n_clusters(training), options.least_clusters)
    wanted = min(wanted, options.most_leaves, training.survey.n_rows)
    limits = Limits(wanted, options.max_depth, options.min_size)
    if options.alpha0:
        return fit_mixed_tree(training, limits)
    return (fit_tree if options.refine else fit_paper_tree)(training, limits)


def fit_topics(training: Training, n_topics: int) -> Fit:
    """Fit flat topics."""
    if training.options.alpha0:
        return fit_mixed_flat(training, n_topics)
    return (fit_flat if training.options.refine else fit_paper_flat)(training, n_topics)
