launch: vllm serve "$PWD/model" --tensor-parallel-size 3
check_shows: '"num_attention_heads": 4'
