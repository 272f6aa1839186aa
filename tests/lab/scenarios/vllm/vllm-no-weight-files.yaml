launch: vllm serve "$PWD/model" --load-format pt
check_shows: model.safetensors
