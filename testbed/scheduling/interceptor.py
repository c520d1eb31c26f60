"""Stands between kube-scheduler and the API server, so that a decision is seen but changes nothing."""

import json
import queue
import re
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from testbed.api import Json
from testbed.control_plane import ControlPlane
from testbed.processes import LOOPBACK

POD_STATUS = re.compile(r"/api/v1/namespaces/([^/]+)/pods/([^/]+)/status")
REFUSAL = "refused by the testbed"


class Interceptor(ThreadingHTTPServer):
    """Reads are redirected to the API server. Bindings are refused, and other writes only seem to succeed.

    Every attempt therefore ends in a patch of the pod's status, sent after the scheduler has undone its assumptions.
    """

    request_queue_size = 128

    def __init__(self, plane: ControlPlane) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(plane.certificate, plane.key)
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.upstream = f"https://{LOOPBACK}:{plane.api.port}"
        self.status_patches: queue.Queue[tuple[str, Json]] = queue.Queue()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A scheduler that is stopped drops its connections, which is no news."""


class _Handler(BaseHTTPRequestHandler):
    server: Interceptor
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self.send_response(307)
        self.send_header("Location", self.server.upstream + self.path)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def do_POST(self) -> None:
        body = self._read()
        if "/events" in self.path:
            self._answer(201, body)
        else:
            self._refuse()

    def do_PUT(self) -> None:
        self._read()
        self._refuse()

    def do_PATCH(self) -> None:
        body = self._read()
        if pod := POD_STATUS.match(self.path):
            self.server.status_patches.put((f"{pod[1]}/{pod[2]}", body.get("status", {})))
        self._answer(200, {})

    def do_DELETE(self) -> None:
        self._read()
        self._answer(200, {"apiVersion": "v1", "kind": "Status", "status": "Success"})

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged."""

    def _read(self) -> Json:
        return dict(json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}"))

    def _refuse(self) -> None:
        self._answer(403, {"apiVersion": "v1", "kind": "Status", "status": "Failure", "message": REFUSAL, "code": 403})

    def _answer(self, status: int, body: Json) -> None:
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


@contextmanager
def intercepting(plane: ControlPlane) -> Iterator[Interceptor]:
    with Interceptor(plane) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
