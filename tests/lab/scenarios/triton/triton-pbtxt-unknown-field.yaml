setup: sed -i s/data_type/datatype/ models/score/config.pbtxt
check_shows: datatype
---
name: type-name
setup: sed -i s/TYPE_FP32/TYPE_FLOAT32/ models/score/config.pbtxt
check_shows: TYPE_FLOAT32
---
name: outside-its-block
setup: |
  echo 'max_queue_delay_microseconds: 100' >> models/score/config.pbtxt
check_shows: max_queue_delay_microseconds
