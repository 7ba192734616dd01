"""The servers around the gateways: a balancer before them, an upstream and an identity provider."""

import json
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

from support import PROJECT

SCRIPTS = PROJECT / "tests/suites/typescript"


@contextmanager
def listening(handler: type[BaseHTTPRequestHandler]) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@dataclass
class Balancer:
    """Sends each request to the next replica, and spoils a token after one call so that it must be refreshed."""

    replicas: list[str] = field(default_factory=list)
    # Each request, as `METHOD /path [grant_type] STATUS`.
    seen: list[str] = field(default_factory=list)
    used_tokens: set[str] = field(default_factory=set)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def forward(self, request: BaseHTTPRequestHandler) -> None:
        body = request.rfile.read(int(request.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in request.headers.items()}
        with self.lock:
            self.replicas.reverse()
            connection = HTTPConnection(self.replicas[0], timeout=60)
            if b"tools/call" in body and (token := headers.get("authorization")):
                headers["authorization"] += "spoilt" if token in self.used_tokens else ""
                self.used_tokens.add(token)
        connection.request(request.command, request.path, body or None, headers)
        reply = connection.getresponse()
        grant = parse_qs(body.decode()).get("grant_type", [])
        self.seen.append(" ".join([request.command, request.path.split("?")[0], *grant, str(reply.status)]))
        request.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() != "transfer-encoding":
                request.send_header(name, value)
        request.end_headers()
        request.wfile.write(reply.read())
        connection.close()

    def handler(self) -> type[BaseHTTPRequestHandler]:
        def forward(request: BaseHTTPRequestHandler) -> None:
            self.forward(request)

        return type("Forwarder", (BaseHTTPRequestHandler,), {f"do_{verb}": forward for verb in ["GET", "POST"]})


class Upstream(BaseHTTPRequestHandler):
    """Says whose key it was called with."""

    def do_GET(self) -> None:
        self.send_response_only(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"owner": self.headers.get("authorization", "").split("key-of-")[-1]}).encode())


@contextmanager
def identity_provider(gateway_url: str, client_secret: str) -> Iterator[str]:
    """Runs npm's `oidc-provider`, and gives its issuer."""
    command = ["node", str(SCRIPTS / "provider.ts"), gateway_url, client_secret]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(line.strip() for line in process.stdout or [] if line.startswith("http://"))
        finally:
            process.terminate()
