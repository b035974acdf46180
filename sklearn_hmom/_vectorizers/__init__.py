"""Turn texts and dense vectors into counts."""

from .landmarks import LandmarkVectorizer
from .text import TextVectorizer

__all__ = ["LandmarkVectorizer", "TextVectorizer"]
