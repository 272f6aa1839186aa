request: |
  curl -sS -X POST localhost:$PORT/v2/repository/models/score/load
  curl -sS localhost:$PORT/v2/models/score/infer -d @request.json
check_shows: MODE_NONE
---
name: load-model-flag
launch: tritonserver --model-repository="$PWD/models" --load-model=score
files:
  start.sh: tritonserver --model-repository="$PWD/models" --load-model=score
sends: [server.log, start.sh]
check_shows: --load-model
