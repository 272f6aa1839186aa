add: [hub]
beside: python3 hub.py
env: {HF_ENDPOINT: "http://127.0.0.1:8001", HF_HUB_OFFLINE: "0"}
setup: mv model published
launch: vllm serve acme/chat --revision master
check_shows: /resolve/master/
