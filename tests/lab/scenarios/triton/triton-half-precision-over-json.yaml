packages: ["tritonclient[http,grpc]"]
setup: |
  pip install -q --no-warn-conflicts --no-compile 'tritonclient[http]'
  sed -i s/FP32/FP16/ models/score/config.pbtxt request.json
check_shows: '"datatype":"FP16"'
answer: SCORE [[3.5]]
unknowable:
  request_file: {value: request.json, why: The server never sees the client's files.}
  model_name: {value: score, why: The error does not name the model.}
