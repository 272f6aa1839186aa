launch: vllm serve "$PWD/model" --kv-cache-memory-bytes 400K
check_shows: KV cache is needed
