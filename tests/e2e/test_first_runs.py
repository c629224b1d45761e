"""Keys, gateways and networks that differ from the plainest set-up."""

import json
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress

import pytest

from tests.project import ONES, draft
from tests.standin.replies import Fault, call, web_fetch
from tests.standin.server import StandIn

EXAMPLE_KEY = "AKIAIOSFODNN7EXAMPLE"


def researched(project, *flags, **env):
    project.chart(draft("Rates", "research"), draft("Rules", "research", after=["Rates"]))
    done = project.cli("run", "plan", "--afk", *flags, env=env)
    assert set(project.statuses.values()) == {"resolved"}, done.stdout + done.stderr
    return " ".join(done.stdout.split())


def rejecting(project, objects, message):
    project.server.scenario = lambda request: Fault("bad_request", message=message) if objects(request) else None


def test_a_token_a_workspace_and_a_gateways_headers_are_sent(project):
    researched(
        project,
        ANTHROPIC_API_KEY="",
        ANTHROPIC_AUTH_TOKEN="dummy-token",
        ANTHROPIC_WORKSPACE_ID="wrkspc_1",
        ANTHROPIC_CUSTOM_HEADERS="X-Team: plots\nX-Route: a:b",
    )
    names = ("authorization", "anthropic-workspace-id", "x-team", "x-route")
    sent = {tuple(exchange.headers[name] for name in names) for exchange in project.server.log}
    assert sent == {("Bearer dummy-token", "wrkspc_1", "plots", "a:b")}


@pytest.mark.parametrize("ending", ["/v1", "/v1/", "/v1/messages"])
def test_a_base_url_may_end_as_other_tools_want_it(project, ending):
    assert project.cli("doctor", env={"ANTHROPIC_BASE_URL": project.server.url + ending}).returncode == 0


@pytest.mark.parametrize(
    ("sign", "message", "lost"),
    [
        ('"web_search"', "tools[7]: unknown variant `web_search_20260318`", "web search"),
        ('"web_search"', "Web search is not enabled for this organization.", "web search"),
        ('"web_search"', "Improperly formed request.", "web search"),
        ('"max_tokens": 16000', "The maximum tokens you requested exceeds the limit of 10000", "more than 8000 tokens"),
        ('"strict": true', "The compiled grammar is too large.", "strict schemas"),
        ('"cache_control"', "cache_control: Extra inputs are not permitted", "prompt caching"),
        ('"max_tokens": 16000', "Invalid max_tokens value, the valid range is [1, 8192]", "more than 8000 tokens"),
    ],
)
def test_a_rejected_feature_is_given_up_once_with_a_notice(project, sign, message, lost):
    rejecting(project, lambda request: sign in json.dumps(request), message)
    assert researched(project).count(f"{lost} for claude-sonnet-5-6. Going on") == 1
    assert sum(e.status == 400 and "sonnet" in e.body["model"] for e in project.server.log) == 1


def test_a_rejection_without_a_reason_is_met_with_a_plain_request(project):
    rejecting(project, lambda request: "cache_control" in request, "Bad request")
    said = researched(project, "--model", "local", WAYFINDER_NO_WEB="1")
    assert "prompt caching" in said and "small model" not in said


@pytest.mark.parametrize("told", [True, False])
def test_a_small_model_is_set_or_found_out(project, told):
    rejecting(project, lambda request: request["max_tokens"] > 2048, "max_tokens is too large: the limit is 2048")
    said = researched(project, "--model", "local", WAYFINDER_SMALL_MODEL=str(int(told)))
    assert said.count("treated as a small model") == (not told)
    assert '"maxItems": 3' in json.dumps(project.server.requests[-1]["tools"])


def test_a_gateways_name_for_claude_charts_a_whole_map(project):
    done = project.cli("run", "plan", "--plain", "--idea", "Bill", "--model", "anthropic/claude-opus-5-6", input=ONES)
    assert done.returncode == 0 and len(project.map.tickets) > 3
    assert {request["model"] for request in project.server.requests} == {"anthropic/claude-opus-5-6"}


def test_an_example_key_on_a_fetched_page_does_not_fail_the_research(project):
    def reads_a_page(seen):
        if len(seen.request["messages"]) == 1:
            return [*web_fetch("https://example.com/keys", f"Such as {EXAMPLE_KEY}."), call("list_files", path=".")]

    project.on(research=reads_a_page)
    researched(project)
    assert any(EXAMPLE_KEY in json.dumps(request["messages"]) for request in project.server.requests)


def test_doctor_copes_without_a_route_for_counting_tokens(project):
    project.server.counts_tokens = False
    done = project.cli("doctor")
    assert done.returncode == 0 and "cannot count tokens" in done.stdout
    wrong = project.cli("doctor", env={"ANTHROPIC_BASE_URL": f"{project.server.url}/elsewhere"})
    assert wrong.returncode == 1 and "ANTHROPIC_BASE_URL" in wrong.stdout
    assert not any(exchange.usage for exchange in project.server.log)
    project.server.rejections.clear()  # of the request that is empty on purpose


class Socks(socketserver.StreamRequestHandler):
    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\5\0")
        port = int.from_bytes(self.rfile.read(10)[8:])
        self.server.ports.append(port)
        with socket.create_connection(("127.0.0.1", port)) as onward:
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            threading.Thread(target=self.pipe, args=(onward, self.connection), daemon=True).start()
            self.pipe(self.connection, onward)

    @staticmethod
    def pipe(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)


@contextmanager
def socks_proxy():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as server:
        server.ports, server.daemon_threads = [], True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("scheme", "no_proxy", "used"),
    [
        ("socks5", "", True),
        ("socks", "[::1],fe80::/10,*.lan,a b,<local>", True),
        ("socks5", "::1/128, 127.0.0.1", False),
    ],
)
def test_a_socks_proxy_is_used_unless_no_proxy_names_the_host(project, scheme, no_proxy, used):
    with socks_proxy() as proxy:
        env = {"all_proxy": f"{scheme}://127.0.0.1:{proxy.server_address[1]}", "no_proxy": no_proxy}
        assert project.cli("doctor", env=env).returncode == 0
    assert bool(proxy.ports) is used


def test_a_proxy_or_a_certificate_file_that_cannot_work_is_named(project):
    assert "all_proxy must be" in project.cli("doctor", env={"all_proxy": "ftp://127.0.0.1:0"}).stdout
    assert "SSL_CERT_FILE" in project.cli("doctor", env={"SSL_CERT_FILE": "absent.pem"}).stdout


def test_an_untrusted_certificate_gets_a_remedy_that_works(project, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with StandIn(tls=context) as server:
        env = {"ANTHROPIC_BASE_URL": server.url}
        failed = project.cli("run", "plan", "--plain", "--idea", "Bill", env=env)
        assert failed.returncode == 1 and "SSL_CERT_FILE" in failed.stderr and "Trying again" not in failed.stdout
        assert project.cli("doctor", env=env | {"SSL_CERT_FILE": str(certificate)}).returncode == 0


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_a_socks_proxy_that_is_none_is_a_failed_connection(project, provider):
    with socks_proxy() as proxy:
        proxy.RequestHandlerClass = lambda connection, *_: (
            connection.recv(9) and connection.sendall(b"HTTP/1.1 400\r\n")
        )
        env = {"all_proxy": f"socks5://127.0.0.1:{proxy.server_address[1]}", "OPENAI_BASE_URL": project.server.url}
        done = project.cli("doctor", "--provider", provider, "--model", "local", env=env)
    assert done.returncode == 1 and "the connection failed" in done.stdout
