files:
  request.json: '{"messages": [{"role": "user", "content": "Hello"}], "max_tokens": 4, "top_p": 0}'
check_shows: '"top_p": 0'
unknowable:
  request_file: {value: request.json, why: The server does not log a request's body.}
