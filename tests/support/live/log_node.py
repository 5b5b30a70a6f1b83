"""A stand-in for the kubelet's log endpoint, which the real API server calls on loopback."""

import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from generator.kube.workload import roles_of
from tests.support.live.cluster import apply, path_of

RUNNING = {"running": {}}


def exited(code, at="10:00"):
    return {"terminated": {"exitCode": code, "finishedAt": f"2026-01-01T{at}:00Z"}}


class ContainerLogs(BaseHTTPRequestHandler):
    """A stream ends with the lines that there are, as if a proxy had closed it."""

    def do_GET(self):
        url = urlsplit(self.path)
        query, (*_, pod, container) = dict(parse_qsl(url.query)), url.path.split("/")
        lines = list(enumerate(self.server.logs.get((pod, container, "previous" in query), ())))
        self.server.on_request(query)
        lines = lines[max(len(lines) - int(query.get("tailLines", len(lines))), 0) :]
        stamp = "2026-01-01T00:00:00.{:09}Z " if "timestamps" in query else ""
        body = "".join(f"{stamp.format(number)}{line}\n" for number, line in lines).encode()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body[: int(query.get("limitBytes", len(body)))])

    def log_message(self, *_):
        pass


class LogNode(ThreadingHTTPServer):
    def on_request(self, query):
        pass

    def pod(self, owner, suffix, lines, state=RUNNING, rank=0, **status):
        """A pod of the site's object `owner`, such as `JobSet/train-a`, as its controller would make it."""
        controller = self.site.find(owner)
        template, name = next(roles_of(controller)).template, f"{controller['metadata']['name']}-{suffix}"
        index = {"batch.kubernetes.io/job-completion-index": str(rank)} if controller["kind"] == "JobSet" else {}
        metadata = {"name": name, "namespace": self.site.name, "labels": template["metadata"]["labels"] | index}
        spec = template["spec"] | {"nodeName": self.site.name} | status.pop("spec", {})
        pod = apply(self.site.plane, {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
        self.logs[name, "main", False] = lines
        self.set_state(pod, state, **status)
        return pod

    def set_state(self, pod, state, last=None, **status):
        main = container_status("main", state) | {"lastState": last or {}}
        ended = state.get("terminated")
        phase = ("Failed" if ended["exitCode"] else "Succeeded") if ended else "Running"
        self.site.plane.patch(
            f"{path_of(pod)}/status", {"status": {"phase": phase, "containerStatuses": [main]} | status}
        )


def container_status(name, state):
    return {"name": name, "image": "a", "imageID": "", "ready": False, "restartCount": 0, "state": state}


@contextmanager
def log_node(site):
    plane = site.plane
    with LogNode(("127.0.0.1", 0), ContainerLogs) as server:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(plane.certificate, plane.key)
        server.socket, server.site, server.logs = tls.wrap_socket(server.socket, server_side=True), site, {}
        status = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": server.server_port}},
        }
        plane.call("POST", "/api/v1/nodes", {"metadata": {"name": site.name}, "status": status})
        apply(
            plane,
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": site.name}},
        )
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
            plane.call("DELETE", f"/api/v1/nodes/{site.name}")
