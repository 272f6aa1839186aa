add: [hub]
beside: python3 hub.py
env: {HF_ENDPOINT: "http://127.0.0.1:8001", HF_HUB_OFFLINE: "0"}
setup: mv model published && echo hf_lab > token
launch: vllm serve acme/gated
check_shows: Not logged in
unknowable:
  file: {value: token, why: The token is a secret.}
