"""Searching for many patterns at once with Hyperscan."""
