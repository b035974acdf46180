"""Planted models, made-up texts and a small real corpus. None needs a download."""

from ._labels import make_topic_labels
from ._planted import make_lda, make_nested_topics, make_single_topic
from ._scipy_docs import load_scipy_docs
from ._survey import make_survey
from ._tickets import make_tickets

__all__ = [
    "load_scipy_docs",
    "make_lda",
    "make_nested_topics",
    "make_single_topic",
    "make_survey",
    "make_tickets",
    "make_topic_labels",
]
