# Triton is where NVIDIA's images have it, and PATH was reset, as sudo and cron do.
needs_namespaces: true
env: {PATH: "/usr/bin:/bin"}
setup: |
  mount -t tmpfs tmpfs /opt
  mkdir -p /opt/tritonserver/bin
  printf '#!/bin/sh\nPATH=%s:$PATH exec tritonserver "$@"\n' "$PWD/../python/bin" > /opt/tritonserver/bin/tritonserver
  chmod +x /opt/tritonserver/bin/tritonserver
check_shows: tritonserver
