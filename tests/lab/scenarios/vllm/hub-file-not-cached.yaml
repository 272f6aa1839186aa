# The cache was filled on a volume, and the server looks in the default place.
setup: |
  cached=volume/hub/models--acme--chat commit=0123456789abcdef0123456789abcdef01234567
  mkdir -p $cached/refs $cached/snapshots
  mv model $cached/snapshots/$commit
  printf $commit > $cached/refs/main
launch: vllm serve acme/chat
check_shows: HF_HUB_CACHE
unknowable:
  cache_dir: {value: volume/hub, why: The server never saw the other cache.}
