"""What other programs watch: /healthz and /metrics."""
