setup: sed -i s/VALUES/INPUT0/ request.json
answer: '"data":[3.5]'
check_shows: '"name":"VALUES"'
unknowable:
  request_file: {value: request.json, why: The server never sees the client's files.}
---
name: output
setup: |
  sed -i 's/^{/{"outputs": [{"name": "OUTPUT0"}], /' request.json
answer: '"data":[3.5]'
check_shows: '"name":"SCORE"'
unknowable:
  request_file: {value: request.json, why: The server never sees the client's files.}
