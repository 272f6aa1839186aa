add: [streaming]
files:
  request.json: '{"text_input": "one two three"}'
request: curl -sS localhost:$PORT/v2/models/words/generate -d @request.json
answer: '"text_output":"three"'
check_shows: 'data: {'
unknowable:
  request_file: {value: request.json, why: The server never sees the client's files.}
  model_name: {value: words, why: The error does not name the model.}
