launch: vllm serve "$PWD/model" --distributed-executor-backend ray
check_shows: not found
