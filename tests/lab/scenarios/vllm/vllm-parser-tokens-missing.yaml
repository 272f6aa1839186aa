launch: vllm serve "$PWD/model" --reasoning-parser deepseek_r1
check_shows: It has no such marker.
