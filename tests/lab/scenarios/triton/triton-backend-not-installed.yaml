# The backends are where NVIDIA's images have them.
setup: |
  mount -t tmpfs tmpfs /opt
  ln -s "$(pip show nvidia-pytriton | sed -n 's/^Location: //p')/pytriton/tritonserver" /opt/tritonserver
  sed -i 's/"python"/"Python"/' models/score/config.pbtxt
sends: [server.log, models/score/config.pbtxt]
check_shows: python
needs_namespaces: true
