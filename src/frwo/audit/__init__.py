"""A user's table of past cases in; a model and an audit out."""
