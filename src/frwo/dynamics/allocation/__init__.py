"""Scarce attention is spread over sites, and finds incidents only where it looks."""
