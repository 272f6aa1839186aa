setup: mv model "$HOME/model"
launch: vllm serve "~/model"
check_shows: No such file
