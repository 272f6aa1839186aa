# pip puts the library where the loader does not look. Loading it needs no GPU.
packages: [nvidia-cuda-runtime-cu12]
setup: |
  pip install nvidia-cuda-runtime-cu12
  sed -i '1i import ctypes\nCUDA = ctypes.CDLL("libcudart.so.12")' models/score/1/model.py
check_shows: nvidia/cuda_runtime/lib/libcudart.so.12
