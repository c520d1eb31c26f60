"""Follows one kind of object in a background thread."""

import json
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException

from testbed.api import Api, Json, collection_path


@contextmanager
def watching(api: Api, kind: str, on_event: Callable[[str, Json], None]) -> Iterator[None]:
    """Calls `on_event(type, object)` for each object of a core kind that exists, then for each change."""
    connection = api.connect(timeout=None)
    # Without a version the server wants its cache to be fresh first, which needs a newer etcd.
    query = "watch=1&resourceVersion=0&timeoutSeconds=3600"
    connection.request("GET", f"{collection_path('v1', kind)}?{query}", headers=api.headers)
    stream = connection.sock
    response = connection.getresponse()

    def follow() -> None:
        # Closing the socket is how the watch is ended, and that can cut a line short.
        with suppress(OSError, HTTPException, json.JSONDecodeError):
            for line in response:
                event = json.loads(line)
                on_event(event["type"], event["object"])

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
        if not thread.is_alive():
            raise RuntimeError(f"the watch on {kind} objects ended early")
    finally:
        with suppress(OSError):
            socket.socket.shutdown(stream, socket.SHUT_RDWR)
        thread.join()
        connection.close()
