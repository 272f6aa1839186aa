"""Requests and responses: bodies, uploads, users' text, links and refusals."""
