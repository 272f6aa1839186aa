# Triton itself refuses the template's reshape, whatever the backend is.
setup: |
  sed -i 's/max_batch_size: 4/max_batch_size: 0/' models/score/config.pbtxt
  cp -r models/score models/tensorrt_llm
  sed -i s/score/tensorrt_llm/ models/tensorrt_llm/config.pbtxt
  echo 'input [ { name: "end_id", data_type: TYPE_INT32, dims: [ 1 ], reshape: { shape: [ ] }, optional: true } ]' >> models/tensorrt_llm/config.pbtxt
check_shows: 'tensorrt_llm/config.pbtxt:3:max_batch_size: 0'
unknowable:
  max_batch_size: {value: 4, why: The engine was never opened so the log has no batch size.}
