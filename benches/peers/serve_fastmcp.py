"""Serves a description with FastMCP, in its fastest documented way: serve_fastmcp.py PORT DESCRIPTION BASE_URL."""

import json
import sys
from pathlib import Path

import httpx2
import uvicorn
from fastmcp import FastMCP  # type: ignore[import-not-found]  # Installed with the peers only.

port, description, base_url = sys.argv[1:]
server = FastMCP.from_openapi(
    json.loads(Path(description).read_bytes()),
    client=httpx2.AsyncClient(base_url=base_url, trust_env=False),
    validate_output=False,
    forward_client_headers=False,
)
app = server.http_app(stateless_http=True, json_response=True)
uvicorn.run(app, host="127.0.0.1", port=int(port), loop="uvloop", http="httptools", access_log=False, log_level="error")
