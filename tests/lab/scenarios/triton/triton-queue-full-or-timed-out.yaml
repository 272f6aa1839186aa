name: burst
setup: |
  sed -i -e '1i import time' -e 's/responses = \[\]/time.sleep(0.5); &/' models/score/1/model.py
  sed -i 's/max_batch_size: 4/max_batch_size: 1/' models/score/config.pbtxt
  echo 'dynamic_batching { default_queue_policy { max_queue_size: 2 } }' >> models/score/config.pbtxt
request: seq 6 | xargs -P6 -I{} curl -sS --no-fail-with-body -o {}.json localhost:$PORT/v2/models/score/infer -d @request.json; cat ?.json; ! grep -q error ?.json
unknowable:
  model_name: {value: score, why: The answer names no model and Triton does not log requests.}
check_shows: nv_inference_queue_duration_us{model="score"
---
name: timeout-in-seconds
setup: |
  sed -i -e '1i import time' -e 's/responses = \[\]/time.sleep(0.5); &/' models/score/1/model.py
  sed -i 's/max_batch_size: 4/max_batch_size: 1/' models/score/config.pbtxt
  echo 'dynamic_batching { default_queue_policy { default_timeout_microseconds: 60 } }' >> models/score/config.pbtxt
request: seq 6 | xargs -P6 -I{} curl -sS --no-fail-with-body -o {}.json localhost:$PORT/v2/models/score/infer -d @request.json; cat ?.json; ! grep -q error ?.json
unknowable:
  model_name: {value: score, why: The answer names no model and Triton does not log requests.}
check_shows: nv_inference_queue_duration_us{model="score"
