name: tilde
setup: mv models ~/models
launch: tritonserver --model-repository=~/models --exit-timeout-secs=5
check_shows: No such file or directory
---
name: other-path
launch: tritonserver --model-repository="$PWD/model_repository"
check_shows: No such file or directory
unknowable:
  container_dir: {value: models, why: The log names only the path that does not exist.}
