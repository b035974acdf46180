"""Topic trees and few-label document classifiers, by the method of moments."""

from . import datasets
from ._flat import SIDIWO
from ._hierarchical import HierarchicalMoMClustering
from ._labels import (
    LabeledKFold,
    TopicClassifier,
    TopicLabelEstimator,
    required_samples,
    with_keywords,
)
from ._moments.explicit import sidiwo
from ._numeric.config import show_config
from ._topic_tree import TopicTree
from ._vectorizers import LandmarkVectorizer, TextVectorizer
from ._views import (
    TopicTreeDisplay,
    TopicTrendsDisplay,
    audit,
    document_info,
    export_codebook,
    export_excel,
    export_html,
    export_text,
    match_topics,
    passage_info,
    suggest_documents,
    suggest_names,
    top_words,
    topic_info,
    topic_trends,
    typical_documents,
)

__version__ = "0.4.0"

__all__ = [
    "SIDIWO",
    "HierarchicalMoMClustering",
    "LabeledKFold",
    "LandmarkVectorizer",
    "TextVectorizer",
    "TopicClassifier",
    "TopicLabelEstimator",
    "TopicTree",
    "TopicTreeDisplay",
    "TopicTrendsDisplay",
    "audit",
    "datasets",
    "document_info",
    "export_codebook",
    "export_excel",
    "export_html",
    "export_text",
    "match_topics",
    "passage_info",
    "required_samples",
    "show_config",
    "sidiwo",
    "suggest_documents",
    "suggest_names",
    "top_words",
    "topic_info",
    "topic_trends",
    "typical_documents",
    "with_keywords",
]
