"""Topic trees and few-label document classifiers, by the method of moments."""

from . import datasets
from ._flat import SIDIWO
from ._hierarchical import HierarchicalMoMClustering
from ._labels import *  # noqa: F403
from ._moments.explicit import sidiwo
from ._numeric.config import show_config
from ._vectorizers import *  # noqa: F403
from ._views import *  # noqa: F403

__version__ = "0.1.0"

# ruff: noqa: F405
__all__ = [
    "SIDIWO",
    "HierarchicalMoMClustering",
    "LabeledKFold",
    "TopicLabelEstimator",
    "TopicTreeDisplay",
    "datasets",
    "export_html",
    "export_text",
    "required_samples",
    "show_config",
    "sidiwo",
    "suggest_documents",
    "top_words",
    "typical_documents",
]
