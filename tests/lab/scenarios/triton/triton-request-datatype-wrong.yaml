setup: sed -i s/FP32/FP64/ request.json
check_shows: '"datatype":"FP32"'
unknowable:
  request_file: {value: request.json, why: The server never sees the client's files.}
