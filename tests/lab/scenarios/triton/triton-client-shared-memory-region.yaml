# A client that ended without unregistering its region is started again.
files:
  client.sh: |
    truncate -s 8 /dev/shm/values
    curl -sS localhost:$PORT/v2/systemsharedmemory/region/values/register -d '{"key": "/values", "offset": 0, "byte_size": 8}'
    curl -sS localhost:$PORT/v2/models/score/infer -d '{"inputs": [{"name": "VALUES", "shape": [1, 2], "datatype": "FP32", "parameters": {"shared_memory_region": "values", "shared_memory_byte_size": 8}}]}'
needs_namespaces: true
while_running: bash -e client.sh
request: bash -e client.sh
check_shows: '"name":"values"'
