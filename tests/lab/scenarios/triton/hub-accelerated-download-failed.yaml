# The image sets the variable and lacks the package. The Hub is a mirror on loopback.
packages: [huggingface_hub==0.30.2]
env: {HF_HUB_ENABLE_HF_TRANSFER: "1", HF_HUB_OFFLINE: "0", HF_ENDPOINT: "http://127.0.0.1:8090"}
files:
  mirror.py: |
    from http.server import HTTPServer, SimpleHTTPRequestHandler

    class Mirror(SimpleHTTPRequestHandler):
        def end_headers(self):
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", "b" * 40)
            super().end_headers()

    HTTPServer(("127.0.0.1", 8090), Mirror).serve_forever()
  acme/score/resolve/main/labels.txt: spam
setup: |
  pip install --no-compile huggingface_hub==0.30.2
  sed -i '1i from huggingface_hub import hf_hub_download\nLABELS = hf_hub_download("acme/score", "labels.txt")' models/score/1/model.py
beside: python3 mirror.py
check_shows: HF_HUB_ENABLE_HF_TRANSFER=1
