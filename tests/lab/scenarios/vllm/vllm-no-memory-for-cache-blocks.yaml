env: {VLLM_CPU_KVCACHE_SPACE: "0"}
check_shows: Explicitly set (0.0/
