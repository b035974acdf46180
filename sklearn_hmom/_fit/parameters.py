"""Check the parameters that the estimators share, and warn of a fit that seldom is meant."""

from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from .._data.validation import (
    warn_if_mostly_blank,
    warn_if_weights_are_small,
    warn_if_words_are_not_shared,
)
from .._model.topic_model import TopicModel
from .._moments.products import Scheme
from .._utils.checks import check_flag, check_integer, check_option, check_real
from .._utils.warning import warn
from .auto import AUTO_SAMPLE_CLUSTERS
from .options import FitOptions, Settings, Training
from .search import MAX_CLUSTERS


def fit_options(
    estimator: Any,
    size: dict[str, Any],
    settings: Settings,
    weighting: Any = "balanced",
    refine: Any = True,
    alpha0: Any = 0.0,
) -> FitOptions:
    """Gather the options, all but `word_weights`, which depend on X."""
    check_option("weighting", weighting, ("balanced", "pooled"))
    check_flag("refine", refine)
    check_real("alpha0", alpha0, 0)
    if not isinstance(estimator.verbose, bool | np.bool_):
        check_integer("verbose", estimator.verbose, 0, also=(True, False))
    if not isinstance(estimator.random_state, np.random.RandomState):
        check_integer("random_state", estimator.random_state, 0, also=(None,))
    n_jobs = estimator.n_jobs
    is_count = isinstance(n_jobs, int | np.integer) and n_jobs is not True
    if n_jobs is not None and not (is_count and n_jobs):
        raise ValueError(
            f"n_jobs={n_jobs!r} is not valid. Pass a number of threads, -1 for one per "
            "processor, or None for one."
        )
    return FitOptions(
        **size,
        refine=bool(refine),
        alpha0=float(alpha0),
        scheme=Scheme(balanced=weighting == "balanced", has_counts=True),
        word_weights=None,
        seed=int(check_random_state(estimator.random_state).randint(2**31 - 1)),
        settings=settings,
    )


def tree_size(tree: Any) -> dict[str, Any]:
    """Check the parameters that shape a tree, and return them as fields of `FitOptions`."""
    check_flag("guided", tree.guided)
    check_integer("max_depth", tree.max_depth, 0, also=(None,))
    check_integer("min_cluster_size", tree.min_cluster_size, 1)
    return {
        "n_clusters": check_n_clusters(tree.n_clusters, 1),
        "max_depth": None if tree.max_depth is None else int(tree.max_depth),
        "min_size": 0 if tree.min_cluster_size == 1 else tree.min_cluster_size,
    }


def check_n_clusters(n_clusters: Any, least: int) -> int | None:
    """Return the number, or None for "auto"."""
    check_integer("n_clusters", n_clusters, least, also=("auto",))
    return None if isinstance(n_clusters, str) else int(n_clusters)


def search_width(options: FitOptions) -> int:
    """Return the most scores per document that the search for a tree holds at once."""
    most = options.n_clusters or 4 * AUTO_SAMPLE_CLUSTERS
    return min(options.settings.overgrowth * most, MAX_CLUSTERS)


def check_room_for_themes(n_themes: int, options: FitOptions) -> None:
    limits = {
        f"n_clusters={options.n_clusters}": options.n_clusters or n_themes,
        f"max_depth={options.max_depth}": options.most_leaves,
        "a tree": MAX_CLUSTERS,
    }
    for setting, most in limits.items():
        if n_themes > most:
            raise ValueError(
                f"{n_themes} themes are given, but {setting} allows only {most} clusters, and each "
                "theme needs one. Allow more, as with n_clusters='auto', or give fewer themes."
            )


def warn_of_doubtful_fit(
    training: Training, model: TopicModel, *, expects_blanks: bool = False
) -> None:
    survey, options = training.survey, training.options
    if not expects_blanks:
        warn_if_mostly_blank(survey.n_blank, survey.n_blank + survey.n_rows)
    warn_if_weights_are_small(survey.weight / survey.n_rows)
    warn_if_words_are_not_shared(len(survey.vocabulary.words), survey.n_entries, survey.n_rows)
    if model.n_clusters < (expected := min(options.n_clusters or 1, options.most_leaves)):
        warn(
            f"Found {model.n_clusters} of the {expected} clusters asked for: the documents are too "
            "few, too short or too alike for more within the limits set. Ask for fewer clusters, "
            "or give more documents or words.",
            ConvergenceWarning,
        )
