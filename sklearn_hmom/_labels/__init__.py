"""Classify documents from a few labels."""

from .classifier import TopicClassifier
from .estimator import TopicLabelEstimator
from .folds import LabeledKFold
from .keywords import with_keywords
from .topic_map import required_samples

__all__ = [
    "LabeledKFold",
    "TopicClassifier",
    "TopicLabelEstimator",
    "required_samples",
    "with_keywords",
]
