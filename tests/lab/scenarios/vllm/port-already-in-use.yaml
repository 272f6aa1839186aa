beside: python3 -m http.server --bind 127.0.0.1 8000
check_shows: 127.0.0.1:8000
