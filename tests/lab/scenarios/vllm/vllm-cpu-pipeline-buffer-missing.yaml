launch: vllm serve "$PWD/model" --enforce-eager --pipeline-parallel-size 2
check_shows: "'pipeline_parallel_size': 2"
