# A second row was added to the data, and the shape was left as it was.
setup: sed -i 's/\[1.5, 2.0\]/[1.5, 2.0, 3.0, 4.0]/' request.json
answer: '"data":[3.5,7.0]'
check_shows: '"shape":[-1,2]'
unknowable:
  request_file: {value: request.json, why: The server never sees the client's files.}
  model_name: {value: score, why: The answer names no model and Triton does not log requests.}
