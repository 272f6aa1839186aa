add: [ensemble]
setup: |
  sed -i 's/key: "SCALED"/key: "scaled"/' models/pipe/config.pbtxt
request: curl -sS localhost:$PORT/v2/models/pipe/infer -d @request.json
check_shows: 'key: "scaled"'
unknowable:
  new_tensor: {value: SCALED, why: The log does not list the step's tensors.}
