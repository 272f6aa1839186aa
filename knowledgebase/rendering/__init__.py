"""Runbooks as a page shows them. Nothing that an author or a log wrote becomes markup."""
