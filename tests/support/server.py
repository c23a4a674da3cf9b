"""Runs an app on a real loopback socket, in a thread."""

import threading
import time
from contextlib import contextmanager

from deadpan.apps.web.common import address_of, build_server, listen


@contextmanager
def serving(app, public_url=None):
    """Yield the address, such as http://127.0.0.1:41234. Leaving drains, as SIGTERM does."""
    server = build_server(app, public_url)
    with listen("127.0.0.1", 0) as listener:
        address = address_of(listener)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            wait_until(lambda: server.started or not thread.is_alive())
            assert server.started, "the server did not start"
            yield address
        finally:
            server.should_exit = True
            thread.join(90)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
