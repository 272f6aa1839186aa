setup: |
  ln -s "$(pip show nvidia-pytriton | sed -n 's/^Location: //p')/pytriton/tritonserver/caches" caches
  echo "tritonserver --model-repository=$PWD/models --cache-config=local,size=1048576" > start.sh
launch: sh start.sh
sends: [server.log, start.sh]
check_shows: No such file
unknowable:
  cache_dir: {value: caches, why: Triton stops before it logs where it is installed.}
