"""A bank lends or refuses, and its loans change the applicants' credit (Liu et al., 2018)."""
