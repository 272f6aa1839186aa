launch: tritonserver --model-repository="$PWD/models" --model-repository="$PWD/models/"
check_shows: model_repository_path[1]
---
name: two-copies
setup: mkdir more && cp -r models/score more/
launch: tritonserver --model-repository="$PWD/models" --model-repository="$PWD/more"
check_shows: model_repository_path[1]
