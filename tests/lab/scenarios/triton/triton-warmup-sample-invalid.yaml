name: batch
setup: |
  cat >> models/score/config.pbtxt <<'END'
  model_warmup [{
    name: "full"
    batch_size: 8
    inputs { key: "VALUES" value: { data_type: TYPE_FP32 dims: [ 2 ] zero_data: true } }
  }]
  END
check_shows: 'batch_size: 8'
---
name: variable-size
setup: |
  sed -i 's/dims: \[ 2 \]/dims: [ -1 ]/' models/score/config.pbtxt
  cat >> models/score/config.pbtxt <<'END'
  model_warmup [{
    name: "short"
    batch_size: 1
    inputs { key: "VALUES" value: { data_type: TYPE_FP32 dims: [ -1 ] zero_data: true } }
  }]
  END
check_shows: 'dims: [ -1 ] zero_data'
