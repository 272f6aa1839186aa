add: [client]
packages: ["tritonclient[http,grpc]"]
setup: |
  pip install -q --no-warn-conflicts --no-compile 'tritonclient[grpc]'
  sed -i 's/dims: \[ 1 \]/dims: [ -1 ]/' models/score/config.pbtxt
  sed -i 's/keepdims=True)/&.repeat(2_000_000, axis=-1)/' models/score/1/model.py
  sed -i 's/tritonclient.http/tritonclient.grpc/; s/8000"/8001", channel_args=[("grpc.keepalive_time_ms", 60000)]/; s/item()/item(0)/' client.py
request: python3 client.py
answer: "score: 3.5"
check_shows: channel_args
