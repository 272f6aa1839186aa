launch: vllm serve "$PWD/model" --max-model-len 32768
check_shows: '"max_position_embeddings": 1024'
