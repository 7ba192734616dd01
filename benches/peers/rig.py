"""A gateway with a manifest of its own, in front of an upstream that can be slow, large and written to."""

import json
import secrets
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import samples
from client import STATELESS, Client, Json
from processes import Process, free_port, listening

_FILE = {"type": "object", "properties": {"file": {"type": "string", "format": "binary"}}}
_NOTE = {"type": "object", "properties": {"title": {"type": "string"}}}
PATHS = {
    "/reports/{loans}": {"get": samples.operation("report", "loans")},
    "/slow/{ms}": {"get": samples.operation("slow", "ms")},
    "/gone/{id}": {"get": samples.operation("gone", "id")},
    "/files/{id}": {"post": samples.operation("upload", "id", body={"multipart/form-data": {"schema": _FILE}})},
    "/notes/{id}": {
        "get": samples.operation("get_note", "id"),
        "patch": samples.operation("edit_note", "id", body=samples.json_body(_NOTE)),
    },
}


@cache
def report_of(loans: int) -> bytes:
    return samples.compact(samples.report(loans))


class Upstream(ThreadingHTTPServer):
    """Serves PATHS, and an issuer's keys at /keys."""

    request_queue_size = 4096

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.notes: dict[int, Json] = defaultdict(lambda: {"title": "untitled"})
        self.uploaded = 0
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.issuer_keys: Json = {}

    def handle_error(self, *_: object) -> None:
        """A gateway that ends drops its connections."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Upstream

    def answer(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        kind, _, last = self.path.strip("/").partition("/")
        number, status, reply = int(last) if last.isdigit() else 0, 200, b"{}"
        if kind == "reports":
            reply = report_of(number)
        elif kind == "slow":
            time.sleep(number / 1000)
        elif kind == "gone":
            status = 404
        elif kind == "files":
            self.server.uploaded += len(body)
        elif kind == "keys":
            reply = samples.compact(self.server.issuer_keys)
        elif kind == "notes":
            self.server.notes[number].update(json.loads(body or "{}"))
            reply = samples.compact({"id": number, **self.server.notes[number]})
        self.send_response_only(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply)

    do_GET = do_HEAD = do_PATCH = do_POST = answer


@dataclass(frozen=True)
class Rig:
    binary: Path
    folder: Path
    upstream: Upstream
    port: int = field(default_factory=free_port)
    admin_port: int = field(default_factory=free_port)
    token: str = field(default_factory=secrets.token_urlsafe)

    def write(self, name: str, text: str) -> str:
        """Replaces a file in one step, as Kubernetes does."""
        draft = self.folder / "draft"
        draft.write_text(text)
        return str(draft.replace(self.folder / name))

    def target(self, paths: Json = PATHS, schemas: Json | None = None, name: str = "api", **settings: object) -> Json:
        file = self.write(f"{name}.json", json.dumps(samples.description(paths, schemas)))
        return {"name": name, "openapi": {"file": file}, "baseUrl": self.upstream.url, **settings}

    def manifest(self, *targets: Json, **settings: object) -> str:
        tokens = [{"name": "bench", "access": "write", "file": self.write("token", self.token)}]
        spec = {"targets": targets, "auth": {"tokens": tokens}, "state": {"sqlite": {"path": "state.db"}}, **settings}
        head = {"apiVersion": "gatewright.dev/v1alpha1", "kind": "McpGateway", "metadata": {"name": "bench"}}
        return self.write("gateway.json", json.dumps({**head, "spec": spec}))

    @contextmanager
    def serving(self, manifest: str) -> Iterator[Process]:
        listeners = [f"--listen=127.0.0.1:{self.port}", f"--admin-listen=127.0.0.1:{self.admin_port}"]
        with listening([self.binary, "serve", "-f", manifest, *listeners], self.port) as process:
            yield process

    def connect(self, revision: str = STATELESS, token: str = "") -> Client:
        return Client(self.port, revision, {"Authorization": f"Bearer {token or self.token}"})


@contextmanager
def rigged(binary: Path) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory() as folder, Upstream() as upstream:
        threading.Thread(target=upstream.serve_forever, daemon=True).start()
        try:
            yield Rig(binary, Path(folder), upstream)
        finally:
            upstream.shutdown()
