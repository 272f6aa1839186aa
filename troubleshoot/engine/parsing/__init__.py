"""The forms of a log's lines: envelopes, tables, tracebacks and terminal codes."""
