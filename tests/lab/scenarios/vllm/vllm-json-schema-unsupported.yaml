launch: >-
  vllm serve "$PWD/model" --structured-outputs-config '{"backend": "xgrammar"}'
files:
  request.json: >-
    {"messages": [{"role": "user", "content": "Hello"}], "max_tokens": 4,
    "response_format": {"type": "json_schema",
    "json_schema": {"name": "price", "schema": {"type": "integer", "multipleOf": 5}}}}
check_shows: multipleOf
unknowable:
  file: {value: request.json, why: The server does not log a request's body.}
