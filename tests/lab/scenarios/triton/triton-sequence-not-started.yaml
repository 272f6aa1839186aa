name: idle
setup: |
  echo 'sequence_batching { }' >> models/score/config.pbtxt
request: |
  step() { jq ".parameters = {sequence_id: 7, $1: true}" request.json | curl -sS localhost:$PORT/v2/models/score/infer -d @-; }
  step sequence_start > first.json
  sleep 3
  step sequence_end
sends: [server.log, client.log, models/score/config.pbtxt]
check_shows: '"max_sequence_idle_microseconds":1000000'
---
name: no-id
setup: |
  echo 'sequence_batching { }' >> models/score/config.pbtxt
check_shows: max_sequence_idle_microseconds
unknowable:
  request_file: {value: request.json, why: The server never sees the client's files.}
