"""Turn texts and dense vectors into counts."""

__all__: list[str] = []
