"""Superhuman Fairness (Memarrast, Vu and Ziebart, ICML 2023), linear and neural."""
