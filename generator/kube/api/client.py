"""A reader of one cluster's API: GET only, raw JSON, and never a long wait.

Importing this module loads the `kubernetes` package (0.4 s), so import it where it is used.
"""

import json
import queue
import ssl
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlencode

import urllib3
from kubernetes.client.rest import RESTClientObject

from generator.kube.api.errors import ClusterError, Expired, Forbidden, NotFound
from generator.kube.api.kubeconfig import Kubeconfig, configuration
from generator.kube.objects import Json

# For each request with its retries, and for a credential plugin.
TIMEOUT_SECONDS = 10.0
# How long a request may wait on top of that, where the server asks for it with Retry-After.
MAX_THROTTLED_SECONDS = 60
PAGE_SIZE = 500
# Enough to list all kinds at once. In batches, a server whose lists hang would be waited for once a batch.
CONNECTIONS = 64
# A refused connection or an unknown host name seldom heals, so it is not tried for the whole of TIMEOUT_SECONDS.
CONNECT_ATTEMPTS = 3
RETRY_STATUSES = frozenset({429, 500, 502, 503, 504})
ERRORS = {403: Forbidden, 404: NotFound, 410: Expired}

Response = urllib3.BaseHTTPResponse


def connect(kubeconfig: Kubeconfig | str | Path | None, context: str | None) -> "Client":
    """A client for a context (None: the current one) of a kubeconfig (None: $KUBECONFIG, else ~/.kube/config)."""
    if not isinstance(kubeconfig, Kubeconfig):
        kubeconfig = Kubeconfig(kubeconfig)
    return Client(*configuration(kubeconfig, context, TIMEOUT_SECONDS))


class Client:
    """Safe to share among threads. Every failure is a ClusterError."""

    def __init__(self, settings: Any, impersonation: Iterable[tuple[str, str]]) -> None:
        settings.connection_pool_maxsize = CONNECTIONS
        self.server: str = settings.host
        self._headers = urllib3.HTTPHeaderDict(impersonation)
        self._headers.update({"Accept": "application/json, */*", "Accept-Encoding": "gzip", "User-Agent": "gen"})
        for credential in settings.auth_settings().values():
            self._headers[credential["key"]] = credential["value"].strip()
        if not all(value.isprintable() and value.isascii() for value in self._headers.values()):
            raise ClusterError("the kubeconfig's token or `as` holds characters that cannot be sent")
        try:
            self._pool: urllib3.PoolManager = RESTClientObject(settings).pool_manager
        except (ImportError, ValueError) as error:
            raise ClusterError(f"cannot use the proxy for {self.server}: {error}") from None

    def list(self, path: str, **query: str) -> list[Json]:
        """All items of a collection, such as `/apis/batch/v1/jobs`, read in pages."""
        try:
            return self._pages(path, query)
        except Expired:
            return self._pages(path, query)

    def get(self, path: str, **query: str) -> Json:
        """One document."""
        document = _parse(self._answer(path, query).data)
        if document is None:
            raise ClusterError(f"{self.server} did not answer {path} with JSON. Is it a Kubernetes API server?")
        return document

    def text(self, path: str, **query: str) -> str:
        """A part of a log. It is asked for once: the server answers 500 for as long as a node is down."""
        return self._answer(path, query, retry=False).data.decode(errors="replace")

    def lines(self, path: str, follow: bool, **query: str) -> Iterator[str]:
        """A log, as it arrives. One that is followed may be silent for any time, and just ends if it breaks off."""
        timeout = urllib3.Timeout(connect=TIMEOUT_SECONDS, read=None if follow else 3 * TIMEOUT_SECONDS)
        answer = self._answer(path, query | {"follow": str(follow).lower()}, preload_content=False, timeout=timeout)
        try:
            yield from (line.removesuffix(b"\n").decode(errors="replace") for line in answer)
        except urllib3.exceptions.HTTPError:
            if not follow:
                raise ClusterError(f"{self.server} broke off the log") from None
        finally:
            answer.close()

    def _answer(self, path: str, query: dict[str, str], retry: bool = True, **options: Any) -> Response:
        """Throttling, server errors and dropped connections are tried again."""
        if _is_secret(path):
            raise ClusterError("gen never reads Secrets")
        url = self.server + path + (f"?{urlencode(query)}" if query else "")
        deadline, throttled = time.monotonic() + TIMEOUT_SECONDS, 0
        cause = f"no answer from {self.server} in {TIMEOUT_SECONDS:g} s"
        attempts = 0
        while (left := deadline - time.monotonic()) > 0:
            attempts += 1
            pause = min(0.05 * 2**attempts, 2.0)
            answer = self._request(url, left, options)
            if isinstance(answer, Exception):
                cause = self._transport_failure(answer, attempts)
            elif answer is None:
                break
            elif answer.status in RETRY_STATUSES:
                cause = f"{self.server} kept answering {path} with {answer.status}: {_message(answer)}"
                asked = answer.headers.get("Retry-After", "")
                if asked.isdecimal() and int(asked):
                    if (throttled := throttled + int(asked)) > MAX_THROTTLED_SECONDS:
                        break
                    pause, deadline = int(asked), deadline + int(asked)
            else:
                return self._accepted(answer, path)
            if not retry or time.monotonic() + pause >= deadline:
                break
            time.sleep(pause)
        raise ClusterError(cause)

    def _pages(self, path: str, query: dict[str, str]) -> "Items":
        items: Items = []
        query = {**query, "limit": str(PAGE_SIZE)}
        while True:
            page = self.get(path, **query)
            if "items" not in page:
                raise ClusterError(f"{self.server} did not answer {path} with a list")
            items += page["items"] or ()
            query["continue"] = page.get("metadata", {}).get("continue")
            if not query["continue"]:
                return items

    def _request(self, url: str, seconds: float, options: dict[str, Any]) -> Response | Exception | None:
        """None if time ran out. Socket time-outs bound neither a name lookup nor a trickle; a thread does."""
        answers: queue.SimpleQueue[Response | Exception] = queue.SimpleQueue()
        options = {"retries": False, "timeout": seconds + 1} | options

        def ask() -> None:
            try:
                answers.put(self._pool.request("GET", url, headers=self._headers, **options))
            except Exception as error:
                answers.put(error)

        threading.Thread(target=ask, daemon=True).start()
        try:
            return answers.get(timeout=seconds)
        except queue.Empty:
            return None

    def _transport_failure(self, error: Exception, attempts: int) -> str:
        """The cause, if another attempt is worth making."""
        problems = urllib3.exceptions
        closed_during_tls = any(isinstance(inner, ssl.SSLEOFError | ssl.SSLZeroReturnError) for inner in error.args)
        if closed_during_tls or isinstance(error, problems.ProtocolError):
            return f"{self.server} kept dropping the connection"
        cause = f"cannot reach {self.server}: {error.__cause__ or error}"
        if isinstance(error, problems.NewConnectionError | problems.ProxyError) and attempts < CONNECT_ATTEMPTS:
            return cause
        raise ClusterError(cause)

    def _accepted(self, answer: Response, path: str) -> Response:
        if answer.status == 401:
            raise ClusterError(f"{self.server} did not accept the credentials (401). Log in again.")
        if answer.status != 200:
            raise ERRORS.get(answer.status, ClusterError)(f"{path} was refused ({answer.status}): {_message(answer)}")
        return answer


Items = list[Json]  # Within Client, `list` is the method.


def _is_secret(path: str) -> bool:
    match [part for part in unquote(path).partition("?")[0].split("/") if part not in ("", "watch")]:
        case ["api", _, "secrets", *_] | ["api", _, "namespaces", _, "secrets", *_]:
            return True
    return False


def _parse(body: bytes) -> Json | None:
    try:
        document = json.loads(body)
    except ValueError:
        return None
    return document if isinstance(document, dict) else None


def _message(answer: Response) -> str:
    status = _parse(answer.data) or {}
    return " ".join(str(status.get("message") or answer.data[:200].decode(errors="replace") or answer.reason).split())
