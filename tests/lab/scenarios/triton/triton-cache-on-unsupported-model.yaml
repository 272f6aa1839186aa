add: [streaming]
setup: |
  echo 'response_cache { enable: true }' >> models/words/config.pbtxt
request: |
  curl -sS localhost:$PORT/v2/models/words/generate_stream -d '{"text_input": "one two"}'
answer: '"text_output":"two"'
sends: [server.log, models/words/config.pbtxt]
check_shows: "enable: true"
