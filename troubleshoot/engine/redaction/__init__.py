"""Masking secrets and customers' text before anything is stored or shown."""
