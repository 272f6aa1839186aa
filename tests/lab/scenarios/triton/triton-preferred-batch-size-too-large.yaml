setup: |
  echo 'dynamic_batching { preferred_batch_size: [ 8 ] }' >> models/score/config.pbtxt
sends: [server.log, models/score/config.pbtxt]
check_shows: 'preferred_batch_size: [ 8 ]'
