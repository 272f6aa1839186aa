launch: vllm serve "$PWD/model" --enable-expert-parallel
check_shows: config.json:0
