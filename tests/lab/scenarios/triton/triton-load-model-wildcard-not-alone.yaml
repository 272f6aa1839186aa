launch: tritonserver --model-repository="$PWD/models" --model-control-mode=explicit --load-model='*' --load-model=score
check_shows: startup_models
