name: load-format
launch: vllm serve "$PWD/model" --load-format pt
check_shows: model.safetensors
---
name: unfinished-download
add: [hub]
beside: python3 hub.py
env: {HF_ENDPOINT: "http://127.0.0.1:8001", HF_HUB_OFFLINE: "0"}
setup: cp -r model published && rm model/model.safetensors
check_shows: config.json
unknowable:
  hub_id: {value: acme/chat, why: The log does not say where a local folder came from.}
