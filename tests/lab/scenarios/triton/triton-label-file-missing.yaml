setup: |
  sed -i 's/dims: \[ 1 \]/&, label_filename: "labels.txt"/' models/score/config.pbtxt
  echo total > models/score/1/labels.txt
request: |
  jq '.outputs = [{name: "SCORE", parameters: {classification: 1}}]' request.json |
    curl -sS localhost:$PORT/v2/models/score/infer -d @-
answer: ":0:total"
check_shows: score/1/labels.txt
