"""The assigner of a fitted model."""

from .routing import Assigner

__all__ = ["Assigner"]
