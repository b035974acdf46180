"""Steps that improve any partition or set of topics."""
