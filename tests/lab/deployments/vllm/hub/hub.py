"""A stand-in for the Hugging Face Hub on port 8001. It publishes the folder `published`.

The repository `acme/chat` is public, and `acme/gated` needs the token `hf_lab`.
"""

import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

COMMIT = "0123456789abcdef0123456789abcdef01234567"
FILES = {path.name: path.read_bytes() for path in Path("published").iterdir()}
# /api/models/acme/chat/tree/main, /acme/chat/resolve/main/config.json
ADDRESS = re.compile(
    r"(?:/api/models)?/(?P<repository>acme/(?:chat|gated))"
    r"(?:/(?P<action>revision|tree|resolve)/(?P<revision>[^/]+)/?(?P<name>.*))?"
)


def digest(content):
    return hashlib.sha256(content).hexdigest()


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        asked = ADDRESS.fullmatch(self.path.partition("?")[0])
        if not asked:
            self.refuse(404, "RepoNotFound")
        elif asked["revision"] not in (None, "main", COMMIT):
            self.refuse(404, "RevisionNotFound")
        elif asked["action"] == "resolve":
            self.send_file(asked["repository"], asked["name"])
        elif asked["action"] == "tree":
            self.send_listing(asked["name"])
        else:
            names = [{"rfilename": name} for name in FILES]
            self.send_json({"id": asked["repository"], "sha": COMMIT, "siblings": names})

    def do_HEAD(self):
        self.do_GET()

    def send_file(self, repository, name):
        if repository == "acme/gated" and self.headers["Authorization"] != "Bearer hf_lab":
            self.refuse(401, "GatedRepo")
        elif name not in FILES:
            self.refuse(404, "EntryNotFound")
        else:
            self.reply(200, FILES[name], {"ETag": digest(FILES[name])})

    def send_listing(self, folder):
        if folder:
            self.refuse(404, "EntryNotFound")
            return
        self.send_json(
            [
                {"type": "file", "path": name, "size": len(content), "oid": digest(content)}
                for name, content in FILES.items()
            ]
        )

    def send_json(self, value):
        self.reply(200, json.dumps(value).encode(), {"Content-Type": "application/json"})

    def refuse(self, status, code):
        self.reply(status, b"", {"X-Error-Code": code})

    def reply(self, status, body, headers):
        self.send_response(status)
        for name, value in {**headers, "X-Repo-Commit": COMMIT}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)


ThreadingHTTPServer(("127.0.0.1", 8001), Hub).serve_forever()
