setup: |
  echo 'parameters { key: "FORCE_CPU_ONLY_INPUT_TENSORS" value { string_value: "false" } }' >> models/score/config.pbtxt
sends: [server.log, models/score/config.pbtxt]
check_shows: '"false"'
