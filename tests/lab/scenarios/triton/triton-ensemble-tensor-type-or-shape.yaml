add: [ensemble]
setup: |
  sed -i '/name: "SCORE"/s/FP32/FP64/' models/pipe/config.pbtxt
request: curl -sS localhost:$PORT/v2/models/pipe/infer -d @request.json
check_shows: TYPE_FP64
---
name: batch-in-dims
add: [ensemble]
setup: |
  sed -i 's/dims: \[ 2 \]/dims: [ -1, 2 ]/' models/pipe/config.pbtxt
request: curl -sS localhost:$PORT/v2/models/pipe/infer -d @request.json
check_shows: "dims: [ -1, 2 ]"
