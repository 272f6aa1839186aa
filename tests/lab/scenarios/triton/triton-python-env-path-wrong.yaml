name: bare-file-name
setup: |
  tar -czf models/score/env.tar.gz -C "$(python3 -c 'import sys; print(sys.prefix)')" bin/activate lib
  echo 'parameters { key: "EXECUTION_ENV_PATH" value: { string_value: "env.tar.gz" } }' >> models/score/config.pbtxt
sends: [server.log, models/score/config.pbtxt]
check_shows: env.tar.gz
---
name: dollars-expanded
setup: |
  tar -czf models/score/env.tar.gz -C "$(python3 -c 'import sys; print(sys.prefix)')" bin/activate lib
  cat >> models/score/config.pbtxt <<EOF
  parameters { key: "EXECUTION_ENV_PATH" value: { string_value: "$$TRITON_MODEL_DIRECTORY/env.tar.gz" } }
  EOF
sends: [server.log, models/score/config.pbtxt]
check_shows: env.tar.gz
