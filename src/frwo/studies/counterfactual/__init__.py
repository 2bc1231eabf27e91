"""The counterfactual study: fair policies from logged trajectories, and their baselines."""
