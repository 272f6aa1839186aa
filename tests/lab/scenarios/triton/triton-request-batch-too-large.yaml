setup: |
  echo '{"inputs": [{"name": "VALUES", "shape": [6, 2], "datatype": "FP32", "data": [1,2,3,4,5,6,7,8,9,10,11,12]}]}' > request.json
answer: '19.0,23.0]'
check_shows: '"max_batch_size":4'
unknowable:
  request_file: {value: request.json, why: The server never sees the client's files.}
