request: >-
  curl -sS localhost:$PORT/v1/completions --json '{"prompt": "Hello", "max_tokens": 2, "logprobs": 50}'
check_shows: "max allowed: 20"
