"""A loopback HTTP server that answers as a test tells it to, for faults that a real API server cannot be asked for."""

import json
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import yaml


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.seen.append(self)
        self.server.paths.append(self.path)
        self.server.answer(self)

    def reply(self, status, body, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)

    def drop(self):
        """Half an answer, then the connection ends."""
        self.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\n{"items": [')
        self.connection.shutdown(socket.SHUT_RDWR)
        self.close_connection = True

    def hang(self):
        self.server.stopping.wait()
        self.close_connection = True

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def serving(answer):
    with Server(("127.0.0.1", 0), Request) as server:
        server.answer, server.seen, server.paths, server.stopping = answer, [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.stopping.set()
            server.shutdown()


def write_kubeconfig(path, servers, user=None):
    """A context for each name in `servers` (name: URL, or a whole cluster entry)."""
    clusters = {name: {"server": entry} if isinstance(entry, str) else entry for name, entry in servers.items()}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": cluster} for name, cluster in clusters.items()],
        "contexts": [{"name": name, "context": {"cluster": name, "user": "user"}} for name in servers],
        "users": [{"name": "user", "user": user or {"token": "a-token"}}],
        "current-context": next(iter(servers)),
    }
    path.write_text(yaml.safe_dump(config))
    return path
