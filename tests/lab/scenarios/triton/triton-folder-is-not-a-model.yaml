setup: mkdir models/tokenizer && echo '{}' > models/tokenizer/tokenizer.json
check_shows: tokenizer.json
---
name: too-deep
launch: tritonserver --model-repository="$PWD/models/score"
check_shows: score/config.pbtxt
---
name: too-high
setup: mkdir deploy && mv models deploy/
launch: tritonserver --model-repository="$PWD/deploy"
check_shows: models/score
