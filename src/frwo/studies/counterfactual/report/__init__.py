"""The counterfactual study's report."""
