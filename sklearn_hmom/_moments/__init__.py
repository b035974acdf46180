"""The paper's method, which proposes topics and partitions."""
