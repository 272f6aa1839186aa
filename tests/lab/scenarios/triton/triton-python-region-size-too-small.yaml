launch: tritonserver --model-repository="$PWD/models" --backend-config=python,shm-default-byte-size=16M
check_shows: shm-default-byte-size can't be smaller
