# An older CUDA toolkit on LD_LIBRARY_PATH hides the nvJitLink that pip installed.
packages: [nvidia-cusparse-cu12==12.3.1.170, nvidia-nvjitlink-cu12==12.1.105]
env: {LD_LIBRARY_PATH: cuda-12.1/nvidia/nvjitlink/lib}
files:
  load.py: |
    import ctypes, nvidia.cusparse
    ctypes.CDLL(nvidia.cusparse.__path__[0] + "/lib/libcusparse.so.12")
setup: |
  pip install nvidia-cusparse-cu12==12.3.1.170
  pip install --target cuda-12.1 nvidia-nvjitlink-cu12==12.1.105
  sed -i '1r load.py' models/score/1/model.py
check_shows: cuda-12.1/nvidia/nvjitlink/lib/libnvJitLink.so.12
