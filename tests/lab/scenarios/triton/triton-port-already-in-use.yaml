quick: true
beside: python3 -m http.server --bind 127.0.0.1 8001
check_shows: python3
