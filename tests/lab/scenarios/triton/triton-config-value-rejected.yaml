setup: |
  sed -i 's/kind: KIND_CPU/kind: KIND_CPU, gpus: [ 0 ]/' models/score/config.pbtxt
sends: [server.log, models/score/config.pbtxt]
check_shows: "gpus: [ 0 ]"
---
name: priority
setup: |
  echo 'dynamic_batching { priority_levels: 2 }' >> models/score/config.pbtxt
sends: [server.log, models/score/config.pbtxt]
check_shows: "priority_levels: 2"
---
name: unlimited-batch
setup: |
  sed -i 's/max_batch_size: 4/max_batch_size: -1/' models/score/config.pbtxt
sends: [server.log, models/score/config.pbtxt]
check_shows: "max_batch_size: -1"
