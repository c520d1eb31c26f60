"""Follows one kind of object in a background thread."""

import json
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPException

from testbed.api import Api, Json, collection_path


@contextmanager
def watching(
    api: Api, api_version: str, kind: str, on_event: Callable[[str, Json], None]
) -> Iterator[threading.Thread]:
    """Calls `on_event(type, object)` for each object that exists, then for each change, while the thread lives."""
    stop, streams = threading.Event(), []

    def follow() -> None:
        # Without a version the server wants its cache to be fresh first, which needs a newer etcd.
        version = "0"
        # The server drops a watcher that falls behind. Closing the socket ends a watch too, and can cut a line short.
        while not stop.is_set():
            with (
                closing(api.connect(timeout=None)) as connection,
                suppress(OSError, HTTPException, json.JSONDecodeError),
            ):
                query = f"watch=1&resourceVersion={version}&timeoutSeconds=3600"
                connection.request("GET", f"{collection_path(api_version, kind)}?{query}", headers=api.headers)
                streams.append(connection.sock)
                for line in () if stop.is_set() else connection.getresponse():
                    event = json.loads(line)
                    version = event["object"]["metadata"]["resourceVersion"]
                    on_event(event["type"], event["object"])
            stop.wait(0.1)

    thread = threading.Thread(target=follow, name=f"the watch on {kind} objects", daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        stop.set()
        for stream in streams:
            with suppress(OSError):
                socket.socket.shutdown(stream, socket.SHUT_RDWR)
        thread.join()
