"""From files as they arrive to redacted UTF-8 logs."""
