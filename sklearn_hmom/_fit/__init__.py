"""The recipes: each file has one way of fitting, from top to bottom."""
