"""Stored incidents, and the jobs that diagnose them."""
