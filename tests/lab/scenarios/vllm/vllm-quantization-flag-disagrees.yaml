launch: vllm serve "$PWD/model" --quantization awq
check_shows: No file names a method.
