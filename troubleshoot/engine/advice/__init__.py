"""From ranked messages to findings, a verdict, runbooks and what to fetch next."""
