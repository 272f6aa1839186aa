setup: sed -i s/^backend/platform/ models/score/config.pbtxt
sends: [server.log, models/score/config.pbtxt]
check_shows: 'platform: "python"'
---
name: ensemble-with-instances
add: [ensemble]
setup: |
  echo 'instance_group [ { count: 2, kind: KIND_CPU } ]' >> models/pipe/config.pbtxt
request: curl -sS localhost:$PORT/v2/models/pipe/infer -d @request.json
sends: [server.log, models/pipe/config.pbtxt]
check_shows: 'count: 2'
---
name: ensemble-with-backend
add: [ensemble]
setup: |
  sed -i '2a backend: "python"' models/pipe/config.pbtxt
request: curl -sS localhost:$PORT/v2/models/pipe/infer -d @request.json
sends: [server.log, models/pipe/config.pbtxt]
check_shows: 'backend: "python"'
