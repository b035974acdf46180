"""Words, phrases, names and examples, from a model and texts. Nothing here knows an estimator."""
