"""The dynamics study's tables, figures and sentences."""
