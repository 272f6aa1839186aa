"""Reading every byte of a log, and keeping the lines that matter."""
