"""A chat platform on loopback. It speaks enough Slack and Mattermost, and enforces their limits."""

import hashlib
import hmac
import json
import threading
import time
import uuid
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue
from urllib.parse import parse_qsl, urlencode, urlsplit

from slack_sdk.models.blocks import Block
from websockets.sync.server import serve

SIGNING_SECRET = "signing-secret-of-the-tests"
BOT_TOKEN = "xoxb-of-the-tests"
APP_TOKEN = "xapp-of-the-tests"
MATTERMOST_TOKEN = "token-of-the-tests"
FORM = "application/x-www-form-urlencoded"


def nodes(tree):
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from nodes(child)


def stored_logs():
    from troubleshoot.incidents import store
    from troubleshoot.models import Analysis

    files = Analysis.objects.get().files.all()
    return {file.name: b"".join(store.read_chunks(file)).decode() for file in files}


def words(message):
    """All the text and addresses in a message."""
    strings = (node.get(key) for node in nodes(message) for key in ("text", "url"))
    return "\n".join(each for each in strings if isinstance(each, str))


def code_blocks(message):
    return [
        node["elements"][0]["text"]
        for node in nodes(message)
        if node.get("type") == "rich_text_preformatted"
    ]


def breaks_limits(message):
    if "blocks" not in message:
        return len(message["text"]) > 16_383 or "response_type" not in message
    for block in Block.parse_all(message["blocks"]):
        block.to_dict()  # Raises if the SDK's own model of the block refuses it.
    texts = [node["text"] for node in nodes(message) if isinstance(node.get("text"), str)]
    headers = [block["text"]["text"] for block in message["blocks"] if block["type"] == "header"]
    return (
        len(message["blocks"]) > 50
        or not all(0 < len(text) <= 3000 for text in texts)
        or any(len(text) > 150 for text in headers)
    )


def escaped(text):
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def rich_text(*pieces, kind="section"):
    """A block as Slack's composer makes it. A string stands for a piece of text."""
    elements = [
        {"type": "text", "text": each} if isinstance(each, str) else each for each in pieces
    ]
    return {"type": "rich_text", "elements": [{"type": f"rich_text_{kind}", "elements": elements}]}


def section(text):
    return {"type": "section", "text": {"type": "mrkdwn", "text": escaped(text)}}


def forwarded(text="", files=(), **original):
    """The attachment that stands for a forwarded message."""
    attachment = {"is_share": True, "is_msg_unfurl": True, "from_url": "https://slack.test/p1"}
    copy = {"team": "T1", "channel": "C2", "ts": "0.5", "message": original}
    attachment |= {"text": escaped(text), "fallback": f"[May 1st] ann: {escaped(text)}"}
    return attachment | {"files": list(files), "message_blocks": [copy] * bool(original)}


def signed(payload, secret=SIGNING_SECRET, age=0):
    """Return the body and headers with which Slack would send a payload."""
    if "command" in payload:
        body, kind = urlencode(payload), FORM
    elif payload["type"] in ("event_callback", "url_verification"):
        body, kind = json.dumps(payload), "application/json"
    else:
        body, kind = urlencode({"payload": json.dumps(payload)}), FORM
    stamp = str(int(time.time()) - age)
    digest = hmac.new(secret.encode(), f"v0:{stamp}:{body}".encode(), hashlib.sha256).hexdigest()
    headers = {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": f"v0={digest}"}
    return body, headers | {"Content-Type": kind}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        address = urlsplit(self.path)
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        is_json = "json" in self.headers.get("Content-Type", "") and raw
        body = json.loads(raw) if is_json else dict(parse_qsl(raw or address.query))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        answer = self.server.platform.answer(address.path, body, token)
        if answer is None:
            return  # The connection drops.
        status, headers, content = answer
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


class Platform:
    """`requests` lists each path asked for, and `posted` each message that was accepted.

    `script[path]` holds answers to give first, as (status, headers, body), or None to hang up.
    Unless `is_member`, the bot can neither post in the channel nor see its files. With
    `is_shared`, the channel is in Slack Connect, where an event has only the ids of its files.
    """

    def __init__(self):
        self.requests, self.posted, self.thread = [], [], []
        self.script = defaultdict(list)
        self.files, self.contents = {}, {}
        self.is_member, self.is_shared = True, False
        self.sockets = Queue()
        self._closing = threading.Event()

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.platform = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self._websockets = serve(self._hold, "127.0.0.1", 0)
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        threading.Thread(target=self._websockets.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *error):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()
        self._websockets.shutdown()

    @property
    def settings(self):
        return {
            "FIRSTFAULT_SLACK_SIGNING_SECRET": SIGNING_SECRET,
            "FIRSTFAULT_SLACK_BOT_TOKEN": BOT_TOKEN,
            "FIRSTFAULT_SLACK_API_URL": f"{self.url}/api",
            "FIRSTFAULT_SLACK_HOSTS": self.url,
            "FIRSTFAULT_MATTERMOST_TOKEN": f"of-another-team,{MATTERMOST_TOKEN}",
            "FIRSTFAULT_MATTERMOST_URL": self.url,
        }

    def _hold(self, socket):
        socket.send(json.dumps({"type": "hello"}))
        self.sockets.put(socket)
        self._closing.wait()

    def answer(self, path, body, token):
        self.requests.append(path)
        if self.script[path]:
            return self.script[path].pop(0)
        if path.startswith("/api/"):
            wanted = APP_TOKEN if path == "/api/apps.connections.open" else BOT_TOKEN
            result = self._api(path[5:], body) if token == wanted else {"error": "invalid_auth"}
            return 200, {}, {"ok": "error" not in result, **result}
        if path in self.contents:
            if token != BOT_TOKEN:
                return 200, {"Content-Type": "text/html"}, b"<html>Sign in</html>"
            return 200, {"Content-Type": "text/plain"}, self.contents[path]
        if breaks_limits(body):
            return 400, {}, b"invalid_blocks"
        self.posted.append(body)
        return 200, {}, b"ok"

    def _api(self, method, body):
        if method == "apps.connections.open":
            return {"url": f"ws://127.0.0.1:{self._websockets.socket.getsockname()[1]}/link"}
        if method == "files.info":
            file = self.files.get(body["file"])
            if file and not self.is_member:
                return {"error": "not_visible"}
            return {"file": file} if file else {"error": "file_not_found"}
        if not self.is_member:
            return {"error": "not_in_channel"}
        if method == "conversations.replies":
            start = int(body.get("cursor", 0))
            cursor = str(start + 2) if start + 2 < len(self.thread) else ""
            page = self.thread[start : start + 2]
            return {"messages": page, "response_metadata": {"next_cursor": cursor}}
        assert method == "chat.postMessage", method
        if breaks_limits(body):
            return {"error": "invalid_blocks"}
        self.posted.append(body)
        return {"ts": "9.0"}

    def upload(self, content, name="server.log", mimetype="text/plain"):
        path, file_id = f"/files/{name}", f"F{len(self.files)}"
        self.contents[path] = content if isinstance(content, bytes) else content.encode()
        file = {"id": file_id, "name": name, "mimetype": mimetype, "url_private": self.url + path}
        self.files[file_id] = file
        return file

    def link(self, url, name="server.log"):
        """A file that another service holds, such as Google Drive."""
        file = self.upload(b"", name)
        file.update(mode="external", is_external=True, external_type="gdrive", url_private=url)
        return file

    def _interaction(self):
        return {"trigger_id": uuid.uuid4().hex, "response_url": f"{self.url}/hook"}

    def command(self, text):
        who = {"team_id": "T1", "channel_id": "C1", "user_id": "U1", "user_name": "oncall"}
        return {"command": "/firstfault", "text": text, **who, **self._interaction()}

    def mention(self, text, **fields):
        event = {"type": "app_mention", "user": "U1", "channel": "C1", "ts": "5.0"}
        if self.is_shared and "files" in fields:
            stub = {"mode": "file_access", "file_access": "check_file_info", "created": 0}
            fields["files"] = [{"id": file["id"], **stub} for file in fields["files"]]
        return {
            "type": "event_callback",
            "team_id": "T1",
            "api_app_id": "A1",
            "event_id": uuid.uuid4().hex,
            "authorizations": [{"team_id": "T1", "user_id": "UBOT", "is_bot": True}],
            "event": event | {"text": f"<@UBOT> {text}"} | fields,
        }

    def _click(self, kind, user="oncall"):
        who = {"team": {"id": "T1"}, "user": {"id": "U1", "username": user}}
        return {"type": kind, "channel": {"id": "C1"}, **who, **self._interaction()}

    def shortcut(self, **message):
        chosen = {"callback_id": "firstfault_diagnose", "message": {"ts": "3.0", **message}}
        return self._click("message_action") | chosen

    def press(self, message, label, user="oncall"):
        block = message["blocks"][-1]
        [button] = [each for each in block["elements"] if each["text"]["text"] == label]
        action = button | {"block_id": block["block_id"]}
        return self._click("block_actions", user) | {"actions": [action]}
