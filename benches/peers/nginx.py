"""nginx, as the upstream and as a plain proxy to it. It runs as one process, so one pid has all its CPU time."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import install
import samples
from client import Json
from processes import Process, listening


@contextmanager
def _nginx(port: int, http: str, server: str) -> Iterator[Process]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid;
            events {{ worker_connections 4096; }}
            http {{
              access_log off; keepalive_requests 100000000; keepalive_timeout 1h; default_type application/json;
              client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
              uwsgi_temp_path tmp; scgi_temp_path tmp;
              {http}
              server {{ listen 127.0.0.1:{port}; {server} }}
            }}""")
        with listening([install.program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port) as process:
            yield process


@contextmanager
def upstream(port: int, replies: Mapping[str, Json]) -> Iterator[Process]:
    with tempfile.TemporaryDirectory() as root:
        for path, reply in replies.items():
            file = Path(root + path)
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(samples.compact(reply))
        with _nginx(port, "sendfile on; open_file_cache max=16;", f"root {root};") as process:
            yield process


@contextmanager
def proxy(port: int, upstream_port: int) -> Iterator[Process]:
    pool = f"upstream api {{ server 127.0.0.1:{upstream_port}; keepalive 64; keepalive_requests 100000000; }}"
    route = """location / { proxy_pass http://api; proxy_http_version 1.1; proxy_set_header Connection "";
               proxy_buffer_size 128k; proxy_buffers 4 128k; }"""
    with _nginx(port, pool, route) as process:
        yield process
