setup: |
  cached=hub/models--acme--chat commit=0123456789abcdef0123456789abcdef01234567
  mkdir -p $cached/refs $cached/snapshots
  mv model $cached/snapshots/$commit
  printf $commit > $cached/refs/main
launch: vllm serve "$PWD/hub/models--acme--chat"
check_shows: 01234567/config.json
