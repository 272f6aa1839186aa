"""Ordering a log's messages by how likely each is the cause."""
