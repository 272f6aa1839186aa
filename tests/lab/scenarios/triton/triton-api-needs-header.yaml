launch: tritonserver --model-repository="$PWD/models" --http-restricted-api=inference:team-key=sesame
check_shows: team-key
unknowable:
  secret: {value: sesame, why: It is a secret.}
  model_name: {value: score, why: The refusal does not name the model.}
  request_file: {value: request.json, why: The server never sees the client's files.}
