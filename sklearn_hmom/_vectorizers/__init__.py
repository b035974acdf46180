"""Turn texts and dense vectors into counts."""

from .text import TextVectorizer

__all__ = ["TextVectorizer"]
