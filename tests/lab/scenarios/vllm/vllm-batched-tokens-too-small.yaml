launch: vllm serve "$PWD/model" --no-enable-chunked-prefill --max-num-batched-tokens 512
check_shows: "'enable_chunked_prefill': False"
