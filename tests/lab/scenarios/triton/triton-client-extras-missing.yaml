add: [client]
packages: ["tritonclient[all]"]
setup: pip install -q --no-warn-conflicts --no-compile tritonclient
request: python3 client.py
answer: "score: 3.5"
check_shows: tritonclient
