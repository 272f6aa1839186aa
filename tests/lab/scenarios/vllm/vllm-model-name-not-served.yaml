files:
  request.json: '{"model": "chat", "messages": [{"role": "user", "content": "Hello"}], "max_tokens": 4}'
check_shows: /work/model
