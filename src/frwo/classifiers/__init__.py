"""FRWO and the baselines, as scikit-learn estimators. Import them from `frwo`."""
