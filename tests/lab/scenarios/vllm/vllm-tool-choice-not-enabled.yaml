# The parser needs this token of Llama 3.
setup: |
  sed -i 's/<empty_output>/<|python_tag|>/g' model/tokenizer.json
  mv model Llama-3.1-tiny
launch: vllm serve "$PWD/Llama-3.1-tiny"
files:
  request.json: >-
    {"messages": [{"role": "user", "content": "Hello"}], "max_tokens": 4,
    "tools": [{"type": "function", "function": {"name": "now", "parameters": {"type": "object"}}}]}
check_shows: non-default args
