setup: |
  caches=$(pip show nvidia-pytriton | sed -n 's/^Location: //p')/pytriton/tritonserver/caches
  echo "tritonserver --model-repository=$PWD/models --cache-directory=$caches --cache-config=local,size=16MB" > start.sh
launch: sh start.sh
sends: [server.log, start.sh]
check_shows: LocalCache
