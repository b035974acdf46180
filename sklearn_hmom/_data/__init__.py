"""Checked input, as blocks of documents to sum over."""
