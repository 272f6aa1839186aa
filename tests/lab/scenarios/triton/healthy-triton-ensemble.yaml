add: [ensemble]
request: curl -sS localhost:$PORT/v2/models/pipe/infer -d @request.json
answer: '"data":[7.0]'
