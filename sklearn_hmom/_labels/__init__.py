"""Classify documents from a few labels."""

from .classifier import TopicClassifier
from .estimator import TopicLabelEstimator
from .folds import LabeledKFold
from .keywords import with_keywords
from .planning import required_samples
from .suggestions import suggest_documents

__all__ = [
    "LabeledKFold",
    "TopicClassifier",
    "TopicLabelEstimator",
    "required_samples",
    "suggest_documents",
    "with_keywords",
]
