setup: |
  echo 'input [ { name: "max_tokens", data_type: TYPE_INT32, dims: [ 1 ] } ]' >> models/score/config.pbtxt
check_shows: max_tokens
unknowable:
  request_file: {value: request.json, why: The server never sees the client's files.}
  new_value: {value: 64, why: Only the caller knows what the input should hold.}
