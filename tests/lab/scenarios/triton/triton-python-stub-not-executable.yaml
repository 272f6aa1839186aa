needs_namespaces: true
# A copy of the stub has lost its execute bit, and the server sees it on a read-only mount.
setup: |
  package=$(python3 -c 'import importlib.util as u; print(*u.find_spec("pytriton").submodule_search_locations)')
  install -m 644 "$package/tritonserver/backends/python/triton_python_backend_stub" models/score/
  ln -s "$package"/../nvidia_pytriton.libs libraries
launch: |
  LD_LIBRARY_PATH="$PWD/libraries" unshare --mount sh -c \
    'mount --bind -o ro models models && exec tritonserver --model-repository="$PWD/models"'
check_shows: -rw-r--r--
