setup: >-
  jq -n '{messages: [{role: "user", content: ("word " * 400)}], max_tokens: 4}' > request.json
launch: vllm serve "$PWD/model" --max-model-len 256
check_shows: '"max_model_len":256'
