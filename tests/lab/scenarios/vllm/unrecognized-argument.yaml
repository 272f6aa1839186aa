files:
  serve.sh: |
    set -x
    vllm serve "$PWD/model" --max-model-len 512 --disable-log-requests
launch: bash serve.sh
check_shows: "error: `--disable-log-requests`"
unknowable:
  script: {value: serve.sh, why: The log does not name the script.}
