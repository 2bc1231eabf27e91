"""The regressions behind the preprocessor, the learned environment and the Q functions."""
