needs_namespaces: true
# Docker's default size, which a region of this size does not fit.
setup: mount -t tmpfs -o size=64m tmpfs /dev/shm
launch: tritonserver --model-repository="$PWD/models" --backend-config=python,shm-default-byte-size=134217728
check_shows: 64M
