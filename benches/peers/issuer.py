"""An issuer of RS256 access tokens. Needs openssl."""

import base64
import subprocess
import time
from pathlib import Path

import samples
from client import Json

ISSUER, AUDIENCE = "https://issuer.example.com", "https://mcp.example.com/mcp"


def _base64(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _openssl(*arguments: str | Path, given: str = "") -> bytes:
    return subprocess.run(["openssl", *arguments], input=given.encode(), capture_output=True, check=True).stdout


class Issuer:
    def __init__(self, folder: Path) -> None:
        self._key = folder / "issuer.pem"
        _openssl("genrsa", "-out", self._key, "2048")

    def keys(self) -> Json:
        modulus = bytes.fromhex(_openssl("rsa", "-in", self._key, "-noout", "-modulus").decode().partition("=")[2])
        return {"keys": [{"kty": "RSA", "alg": "RS256", "use": "sig", "kid": "1", "n": _base64(modulus), "e": "AQAB"}]}

    def token(self, subject: str) -> str:
        header: Json = {"alg": "RS256", "typ": "at+jwt", "kid": "1"}
        claims: Json = {"iss": ISSUER, "aud": AUDIENCE, "sub": subject, "scope": "read", "exp": int(time.time()) + 3600}
        signed = ".".join(_base64(samples.compact(part)) for part in [header, claims])
        return f"{signed}.{_base64(_openssl('dgst', '-sha256', '-sign', self._key, given=signed))}"
