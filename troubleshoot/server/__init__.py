"""The processes that serve Firstfault, their start-up, and their upkeep of the database."""
