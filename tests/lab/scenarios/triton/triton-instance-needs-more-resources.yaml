setup: |
  sed -i 's/kind: KIND_CPU/&, rate_limiter { resources [ { name: "R1", count: 4 } ] }/' models/score/config.pbtxt
launch: tritonserver --model-repository="$PWD/models" --rate-limit=execution_count --rate-limit-resource=R1:2
check_shows: "count: 4"
