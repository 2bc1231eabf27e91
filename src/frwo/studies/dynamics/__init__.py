"""The dynamics study: agents in simulated populations, over settings and seeded trials."""
