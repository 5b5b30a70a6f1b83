import json
import socket
import socketserver
import threading
from types import SimpleNamespace

import pytest

from generator.kube.api import client
from generator.kube.api.errors import ClusterError, Forbidden, NotFound
from tests.support.live.stub_server import serving, write_kubeconfig
from tests.support.processes import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture
def connect(tmp_path):
    return lambda url, user=None: client.connect(write_kubeconfig(tmp_path / "config", {"a": url}, user), "a")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 1.0)


def in_turn(*answers):
    waiting = list(answers)
    return lambda request: waiting.pop(0)(request)


def page(*items, more=""):
    return lambda request: request.reply(200, {"items": items, "metadata": {"continue": more}})


def refuse(status, **headers):
    return lambda request: request.reply(status, {"message": "not now"}, **headers)


def plugin(tmp_path, script):
    (tmp_path / "plugin").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "plugin").chmod(0o755)
    return {"exec": {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "./plugin"}}


def test_a_paged_list_survives_throttling_server_errors_and_a_dropped_connection(connect):
    answers = in_turn(page(1, 2, more="x y"), refuse(429), refuse(503), lambda request: request.drop(), page(3))
    with serving(answers) as server:
        assert connect(server.url).list("/api/v1/pods", labelSelector="a=b") == [1, 2, 3]
    assert server.paths[-1] == "/api/v1/pods?labelSelector=a%3Db&limit=500&continue=x+y"
    assert server.seen[0].headers["Authorization"] == "Bearer a-token"


def test_a_list_whose_snapshot_expires_starts_again(connect):
    with serving(in_turn(page(1, more="x"), refuse(410), page(1, more="y"), page(2))) as server:
        assert connect(server.url).list("/api/v1/pods") == [1, 2]


@pytest.mark.parametrize(
    ("answer", "error", "cause"),
    [
        (refuse(401), ClusterError, "did not accept the credentials"),
        (refuse(403), Forbidden, r"refused \(403\): not now"),
        (refuse(404), NotFound, "404"),
        (refuse(429, Retry_After=3600), ClusterError, "kept answering /api/v1/pods with 429: not now"),
        (refuse(500), ClusterError, "with 500"),
        (refuse(302, Location="/elsewhere"), ClusterError, r"refused \(302\)"),
        (lambda request: request.reply(200, b"<html>"), ClusterError, "Is it a Kubernetes API server"),
        (lambda request: request.reply(200, {}), ClusterError, "with a list"),
        (lambda request: request.drop(), ClusterError, "kept dropping the connection"),
        (lambda request: request.hang(), ClusterError, "no answer from http://127.0.0.1"),
    ],
)
def test_a_failure_gives_its_cause(connect, impatient, answer, error, cause):
    with serving(answer) as server, pytest.raises(error, match=cause):
        connect(server.url).list("/api/v1/pods")


def test_each_request_has_a_deadline_of_its_own(connect, monkeypatch):
    with serving(in_turn(lambda request: request.hang(), page(1))) as server:
        reader = connect(server.url)
        with monkeypatch.context() as patch, pytest.raises(ClusterError, match="no answer"):
            patch.setattr(client, "TIMEOUT_SECONDS", 1.0)
            reader.get("/api")
        wait_for(lambda: server.paths, "the first request")
        assert reader.list("/api/v1/pods") == [1]


@pytest.fixture
def clock(monkeypatch):
    """The client's clock, which only a sleep moves."""
    slept = []
    monkeypatch.setattr(client, "time", SimpleNamespace(monotonic=lambda: sum(slept), sleep=slept.append))
    return slept


def test_the_clock_starts_after_the_login(connect, clock, monkeypatch):
    log_in = client.configuration
    monkeypatch.setattr(client, "configuration", lambda *given: clock.append(11) or log_in(*given))
    with serving(page(1)) as server:
        assert connect(server.url).list("/api/v1/pods") == [1]


def test_retry_after_is_waited_for_up_to_a_minute(connect, clock):
    with serving(in_turn(refuse(429, Retry_After=16), page(1))) as server:
        assert (connect(server.url).list("/api/v1/pods"), clock) == ([1], [16])
    with serving(refuse(429, Retry_After=16)) as server, pytest.raises(ClusterError, match="kept answering"):
        connect(server.url).list("/api/v1/pods")
    assert len(server.paths) == 4


def test_a_kubeconfig_may_act_as_another_user(connect):
    user = {"token": "t", "as": "jane", "as-uid": 7, "as-groups": ["a", "b"], "as-user-extra": {"x.io/team": ["ml"]}}
    with serving(page()) as server:
        connect(server.url, user).get("/api")
    assert sorted(each for each in server.seen[0].headers.items() if each[0].startswith("Impersonate")) == [
        ("Impersonate-Extra-x.io%2Fteam", "ml"),
        ("Impersonate-Group", "a"),
        ("Impersonate-Group", "b"),
        ("Impersonate-Uid", "7"),
        ("Impersonate-User", "jane"),
    ]


def test_a_closed_port(connect):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ClusterError, match=r"cannot reach http://127.0.0.1:\d+: .*Connection refused"):
            connect(f"http://127.0.0.1:{closed.getsockname()[1]}").get("/api")


def test_secrets_are_never_asked_for(connect):
    with serving(page()) as server:
        for path in ("/api/v1/secrets", "/api/v1/namespaces/a/secrets", "/api/v1/namespaces/a/secrets/b"):
            with pytest.raises(ClusterError, match="never reads Secrets"):
                connect(server.url).list(path)
        connect(server.url).list("/api/v1/namespaces/secrets/pods")
    assert len(server.paths) == 1


def test_a_plugin_gives_the_token(connect, tmp_path):
    user = plugin(tmp_path, f"echo '{json.dumps({'status': {'token': 'fresh'}})}'")
    with serving(page()) as server:
        connect(server.url, user).get("/api")
    assert server.seen[0].headers["Authorization"] == "Bearer fresh"


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo log in first >&2; exit 3", "failed with exit code 3: log in first"),
        ("echo hello", "printed no credentials"),
        ("exec sleep 60", "gave no answer in 1 s"),
    ],
)
def test_a_broken_plugin_is_an_error_not_an_anonymous_request(connect, impatient, tmp_path, script, cause):
    with serving(page()) as server, pytest.raises(ClusterError, match=cause):
        connect(server.url, plugin(tmp_path, script))


def test_a_missing_plugin_gives_its_install_hint(connect):
    user = {"exec": {"command": "no-such-auth-plugin", "installHint": "Get it\nfrom your admin."}}
    with serving(page()) as server, pytest.raises(ClusterError, match=r"not installed\. Get it from your admin"):
        connect(server.url, user)


def test_a_missing_gke_context_gives_the_command_that_makes_it(tmp_path):
    with serving(page()) as server, pytest.raises(ClusterError) as error:
        client.connect(write_kubeconfig(tmp_path / "config", {"a": server.url}), "gke_proj_us-east5_tpu")
    assert "(it has a)" in str(error.value)
    assert "get-credentials tpu --location us-east5 --project proj" in str(error.value)


def test_the_files_of_the_environment_are_merged(tmp_path, monkeypatch):
    with serving(page(1)) as first, serving(page(2)) as second:
        files = [write_kubeconfig(tmp_path / name, {name: s.url}) for name, s in (("a", first), ("b", second))]
        monkeypatch.setenv("KUBECONFIG", ":".join(map(str, files)))
        assert [client.connect(None, name).list("/api/v1/pods") for name in "ab"] == [[1], [2]]


CONTEXT = "contexts: [{name: a, context: {cluster: a, user: a}}]\n"


@pytest.mark.parametrize(
    "text",
    [
        None,
        "",
        "[1]",
        "token: hunter2: [",
        "contexts: [3]",
        CONTEXT,
        CONTEXT + "clusters: [{name: a, cluster: {insecure-skip-tls-verify: true}}]",
        CONTEXT + "clusters: [{name: a, cluster: {}}]\nusers: [{name: a, token: hunter2}]",
    ],
)
def test_a_bad_kubeconfig_is_named_and_not_quoted(tmp_path, text):
    if text is not None:
        (tmp_path / "config").write_text(text)
    with pytest.raises(ClusterError, match=str(tmp_path / "config")) as error:
        client.connect(tmp_path / "config", "a")
    assert "hunter2" not in str(error.value)


def test_a_connection_that_is_closed_during_the_tls_handshake_is_tried_again(connect, impatient):
    with socketserver.TCPServer(("127.0.0.1", 0), lambda connection, *_: connection.recv(65536)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        with pytest.raises(ClusterError, match="kept dropping the connection"):
            connect(f"https://127.0.0.1:{server.server_address[1]}").list("/api/v1/pods")
        server.shutdown()
