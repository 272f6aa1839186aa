# A stub for another Python was left in the model's folder. As a link it finds its other libraries.
setup: |
  package=$(python3 -c 'import importlib.util as u; print(*u.find_spec("pytriton").submodule_search_locations)')
  ln -s "$package/tritonserver/python_backend_stubs/3.8/triton_python_backend_stub" models/score/
hangs_after: 10
check_shows: libpython3.8
