add: [ensemble]
setup: |
  sed -i 's/max_batch_size: 4/max_batch_size: 64/' models/pipe/config.pbtxt
request: curl -sS localhost:$PORT/v2/models/pipe/infer -d @request.json
sends: [server.log, models/pipe/config.pbtxt]
check_shows: "max_batch_size: 64"
