"""Real servers on loopback that keep the messages they are sent."""

import email
import email.policy
import json
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import trustme
from aiosmtpd.controller import Controller

from tests.deployment import PATIENCE, free_port


@contextmanager
def http_receiver(tls=False):
    """Answers with its `status`. `taken` has the JSON bodies that it answered with 200."""
    receiver = SimpleNamespace(status=200, taken=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if receiver.status == 200:
                receiver.taken.append(body)
            self.send_response(receiver.status)
            self.send_header("Content-Length", "2")
            self.end_headers()
            self.wfile.write(b"ok")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        receiver.host = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield receiver
        finally:
            server.shutdown()


@contextmanager
def smtp_receiver():
    taken = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            taken.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    controller = Controller(Handler(), "127.0.0.1", free_port(), server_hostname="localhost", ready_timeout=PATIENCE)
    controller.start()
    address = f"mailto://127.0.0.1:{controller.port}?from=thuds@example.com&to=buyers@example.com"
    try:
        yield SimpleNamespace(address=address, taken=taken)
    finally:
        controller.stop()
