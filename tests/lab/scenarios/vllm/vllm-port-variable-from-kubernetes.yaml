# What Kubernetes gives each pod once a Service is named vllm.
env: {VLLM_PORT: "tcp://127.0.0.1:8000"}
no_fix: The fix is in a pod's spec, and the lab has no cluster.
