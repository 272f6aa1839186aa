# The flat body of /generate, sent to /infer.
setup: |
  echo '{"VALUES": [1.5, 2.0]}' > request.json
answer: '"SCORE":3.5'
check_shows: '"VALUES": ['
unknowable:
  request_file: {value: request.json, why: The server never sees the client's files.}
  model_name: {value: score, why: The answer names no model and Triton does not log requests.}
