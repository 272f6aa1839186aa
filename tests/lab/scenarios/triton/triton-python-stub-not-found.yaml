# A backend folder that was put together without the stub.
setup: |
  package=$(python3 -c 'import importlib.util as u; print(*u.find_spec("pytriton").submodule_search_locations)')
  ln -s "$package/tritonserver/backends/python" original
  mkdir -p backends/python
  ln -sr original/libtriton_python.so original/triton_python_backend_utils.py backends/python
launch: tritonserver --model-repository="$PWD/models" --backend-directory="$PWD/backends"
check_shows: libtriton_python.so
unknowable:
  file: {value: original/triton_python_backend_stub, why: The log lists only where the stub is not.}
