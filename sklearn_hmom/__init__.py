"""Topic trees and few-label document classifiers, by the method of moments."""

from . import datasets
from ._flat import SIDIWO
from ._hierarchical import HierarchicalMoMClustering
from ._labels import LabeledKFold, TopicLabelEstimator, required_samples, suggest_documents
from ._moments.explicit import sidiwo
from ._views import TopicTreeDisplay, export_html, export_text, top_words, typical_documents

__version__ = "0.1.0"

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
    "sidiwo",
    "suggest_documents",
    "top_words",
    "typical_documents",
]
