"""Errors, seeds, hashes and files: small tools that import nothing else of ours."""
