"""Types, checks, progress and saving, for every other part."""
