setup: sed -i 's/\[1, 2\]/[2]/' request.json
answer: '"data":[3.5]'
check_shows: '"shape":[-1,2]'
unknowable:
  request_file: {value: request.json, why: The server never sees the client's files.}
