"""Running totals of finished jobs, kept in the database so that every process reports the same."""

from troubleshoot import sql

# The last bound stands for infinity.
BUCKETS = (0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0, 1e9)


def count(outcome: str, seconds: float) -> None:
    seconds = max(seconds, 0.0)  # Two machines' clocks may differ.
    bucket = next((bound for bound in BUCKETS if seconds <= bound), BUCKETS[-1])
    sql.execute(
        "INSERT INTO troubleshoot_tally (outcome, bucket, jobs, seconds) VALUES (%s, %s, 1, %s)"
        " ON CONFLICT (outcome, bucket) DO UPDATE SET jobs = troubleshoot_tally.jobs + 1,"
        " seconds = troubleshoot_tally.seconds + excluded.seconds",
        outcome,
        bucket,
        seconds,
    )
