launch: tritonserver --model-repository="$PWD/models" --model-control-mode=explicit --load-model=score,scale
add: [ensemble]
check_shows: score/config.pbtxt
---
name: path-as-name
launch: tritonserver --model-repository="$PWD/models" --model-control-mode=explicit --load-model=models/score
check_shows: score/config.pbtxt
---
name: misspelt
launch: tritonserver --model-repository="$PWD/models" --model-control-mode=explicit --load-model=scorer
check_shows: score/config.pbtxt
unknowable:
  other_model: {value: score, why: The log does not list the repository's folders.}
