"""npm's `emulate` as Slack's Web API, behind a relay that records calls and adds what the emulator has no field for.

The emulator cannot be told where to send events, so they are built and signed here, from messages posted in it.
"""

import json
import secrets
import shutil
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

import httpx2
from slack_sdk.signature import SignatureVerifier

from citewell.slack.manifest import SCOPES
from tests.services import missing
from tests.support import ROOT

BOT, TEAM, SECRET = "U0CITEWELL", "T000000001", "the-signing-secret"
PEOPLE = ("ana", "bo", "cy", "stranger")
_START = """import { createEmulator } from "emulate";
const seed = JSON.parse(process.argv[1]);
const slack = await createEmulator({ service: "slack", port: 0, hostname: "127.0.0.1", seed });
console.log(slack.url);
process.stdin.on("end", () => process.exit()).resume();"""
_PERSONAL = [
    "chat:write",
    "users:read",
    *(f"{kind}:{right}" for kind in ("channels", "groups", "im") for right in ("read", "write", "history")),
]
_SEED = {
    # The app gets the manifest's scopes, and a call that needs another is refused.
    "strict_scopes": True,
    "users": [{"name": name, "email": f"{name}@example.com"} for name in PEOPLE],
    "oauth_apps": [
        {
            "client_id": "1",
            "client_secret": "2",
            "name": "Citewell",
            "redirect_uris": [],
            "bot_user_id": BOT,
            "bot_id": "B0CITEWELL",
        }
    ],
    "tokens": [
        {"token": "xoxb-citewell", "type": "bot", "user_id": BOT, "bot_id": "B0CITEWELL", "scopes": SCOPES},
        *({"token": f"xoxp-{name}", "type": "user", "user": name, "scopes": _PERSONAL} for name in PEOPLE),
    ],
}


class Slack:
    def __init__(self):
        if not (shutil.which("node") and (ROOT / "node_modules/emulate").is_dir()):
            missing("npm's emulate (run `npm ci`)")
        command = ["node", "--input-type=module", "--eval", _START, json.dumps({"slack": _SEED})]
        self._process = subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        port = httpx2.URL(self._process.stdout.readline().strip()).port
        self._api = httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False)
        self.ids = {each["name"]: each["id"] for each in self.call("ana", "users.list")["members"]}
        self.reset()
        self._relay = ThreadingHTTPServer(("127.0.0.1", 0), _Relay)
        self._relay.slack = self
        threading.Thread(target=self._relay.serve_forever, args=[0.02], daemon=True).start()
        self.settings = {
            "slack_bot_token": "xoxb-citewell",
            "slack_signing_secret": SECRET,
            "slack_api_url": f"http://127.0.0.1:{self._relay.server_port}/api",
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._relay.shutdown()
        self._relay.server_close()
        self._process.communicate()

    def reset(self):
        self.posts = []
        """What Slack accepted from the app. A private message has `user`."""
        self.fields = {}
        """By the id of a user or channel, what is added to it."""
        self.faults = {}
        """By method, the status and error of its next replies. With no status, the call is made and its reply lost."""

    def call(self, name, method, /, **arguments):
        reply = self._api.post(
            f"/api/{method}", json=arguments, headers={"Authorization": f"Bearer xoxp-{name}"}
        ).json()
        assert reply["ok"], reply
        return reply

    def channel(self, *names, private=True):
        made = self.call(names[0], "conversations.create", name=secrets.token_hex(4), is_private=private)["channel"][
            "id"
        ]
        self.call(
            names[0],
            "conversations.invite",
            channel=made,
            users=",".join([BOT, *(self.ids[each] for each in names[1:])]),
        )
        return made

    def say(self, name, text, channel=None, thread=None):
        """The event for a mention in a channel or, without one, for a direct message."""
        kind = {"type": "app_mention"} if channel else {"type": "message", "channel_type": "im"}
        text = f"<@{BOT}> {text}" if channel else text
        channel = channel or self.call(name, "conversations.open", users=BOT)["channel"]["id"]
        within = {"thread_ts": thread} if thread else {}
        posted = self.call(name, "chat.postMessage", channel=channel, text=text, **within)
        return kind | within | {"user": self.ids[name], "text": text, "channel": channel, "ts": posted["ts"]}

    def relay(self, path, body, headers):
        method = path.rpartition("/")[2]
        status, error = self.faults[method].pop(0) if self.faults.get(method) else (200, None)
        if status and error:
            return status, {"ok": False, "error": error}
        reply = self._api.post(path, content=body, headers=headers).json()
        if method.startswith("chat.post") and reply["ok"]:
            self.posts.append(json.loads(body))
        for each in (reply.get("user"), reply.get("channel"), *reply.get("members", ())):
            if isinstance(each, dict):
                each |= self.fields.get(each["id"], {})
        return status, reply


class _Relay(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        passed = {name: self.headers[name] for name in ("authorization", "content-type")}
        status, reply = self.server.slack.relay(self.path, body, passed)
        if status:
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())


def signed_post(url, body, content_type="application/json", *, secret=SECRET, age=0):
    moment = str(int(time.time()) - age)
    signature = SignatureVerifier(secret).generate_signature(timestamp=moment, body=body)
    headers = {"Content-Type": content_type, "X-Slack-Request-Timestamp": moment, "X-Slack-Signature": signature}
    return httpx2.post(f"{url}/slack/events", content=body, headers=headers, trust_env=False, timeout=60)


def deliver(url, event, **signing):
    envelope = {"type": "event_callback", "team_id": TEAM, "event_id": f"Ev{secrets.token_hex(5)}", "event": event}
    return signed_post(url, json.dumps(envelope), **signing)


def click(url, person, channel, button):
    payload = {
        "type": "block_actions",
        "team": {"id": TEAM},
        "user": {"id": person, "team_id": TEAM},
        "container": {"type": "message", "channel_id": channel},
        "actions": [button | {"block_id": "b"}],
    }
    return signed_post(url, urlencode({"payload": json.dumps(payload)}), "application/x-www-form-urlencoded")
