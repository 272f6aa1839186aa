launch: set -x; vllm serve "$PWD/model" --dtype fp16
check_shows: "invalid choice: 'fp16'"
