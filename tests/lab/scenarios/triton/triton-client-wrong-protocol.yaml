add: [client]
packages: ["tritonclient[http,grpc]"]
setup: |
  pip install -q --no-warn-conflicts --no-compile 'tritonclient[http]'
  sed -i 's|localhost|http://localhost|' client.py
request: python3 client.py
answer: "score: 3.5"
check_shows: http://localhost:8000
---
name: grpc-on-http-port
add: [client]
packages: ["tritonclient[http,grpc]"]
setup: |
  pip install -q --no-warn-conflicts --no-compile 'tritonclient[grpc]'
  sed -i 's/tritonclient.http/tritonclient.grpc/' client.py
request: python3 client.py
answer: "score: 3.5"
check_shows: localhost:8000
