add: [client]
packages: ["tritonclient[http,grpc]"]
setup: |
  pip install -q --no-warn-conflicts --no-compile 'tritonclient[grpc]'
  mkdir secret
  openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout secret/tls.key -out secret/tls.crt
  sed -i 's/tritonclient.http/tritonclient.grpc/; s|8000"|8001", ssl=True, root_certificates="secret/tls.crt"|' client.py
launch: tritonserver --model-repository="$PWD/models" --grpc-use-ssl=true --grpc-server-cert=server.crt --grpc-server-key=server.key
request: python3 client.py
answer: "score: 3.5"
check_shows: Invalid cert chain
unknowable:
  certificate_dir: {value: secret, why: The server never saw the right folder.}
---
name: key
add: [client]
packages: ["tritonclient[http,grpc]"]
setup: |
  pip install -q --no-warn-conflicts --no-compile 'tritonclient[grpc]'
  mkdir secret
  openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout secret/tls.key -out secret/tls.crt
  sed -i 's/tritonclient.http/tritonclient.grpc/; s|8000"|8001", ssl=True, root_certificates="secret/tls.crt"|' client.py
launch: tritonserver --model-repository="$PWD/models" --grpc-use-ssl=true --grpc-server-cert=secret/tls.crt --grpc-server-key=server.key
request: python3 client.py
answer: "score: 3.5"
check_shows: Invalid private key
unknowable:
  certificate_dir: {value: secret, why: The server never saw the right folder.}
