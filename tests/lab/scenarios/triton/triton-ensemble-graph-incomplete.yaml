add: [ensemble]
setup: |
  sed -i 's/key: "SCORE" value: "SCORE"/key: "SCORE" value: "score"/' models/pipe/config.pbtxt
request: curl -sS localhost:$PORT/v2/models/pipe/infer -d @request.json
sends: [server.log, models/pipe/config.pbtxt]
check_shows: '1 value: "score"'
---
name: between-steps
add: [ensemble]
setup: |
  sed -i 's/key: "VALUES" value: "scaled"/key: "VALUES" value: "scalled"/' models/pipe/config.pbtxt
request: curl -sS localhost:$PORT/v2/models/pipe/infer -d @request.json
sends: [server.log, models/pipe/config.pbtxt]
check_shows: '1 value: "scalled"'
unknowable:
  new_tensor: {value: scaled, why: The log does not list the ensemble's other tensors.}
---
name: unused
add: [ensemble]
setup: |
  sed -i '/key: "SCALED"/a output_map { key: "MASK" value: "mask" }' models/pipe/config.pbtxt
request: curl -sS localhost:$PORT/v2/models/pipe/infer -d @request.json
check_shows: '1 value: "mask"'
