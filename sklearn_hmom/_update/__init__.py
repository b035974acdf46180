"""Change a fitted tree: edit its clusters, or add a batch of documents."""
