launch: vllm serve "$PWD/model" --quantization int8
check_shows: The config names no method.
