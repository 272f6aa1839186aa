quick: true
launch: tritonserver --model-repository="$PWD/models" --model-control-mode=explicit
check_shows: '{"name":"score"}'
