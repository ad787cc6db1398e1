"""The manifests' commands, settings and probes as local processes, with TLS and tracing on."""

import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks.harness.cluster import QUESTION, http
from benchmarks.harness.waiting import wait_for
from bookside.rpc import tls
from bookside.settings import Settings
from tests.deploy.containers import Containers
from tests.deploy.files import SERVICES, manifests, named, pods
from tests.libs.bookside.scripted import certificates
from tests.services.retriever.qdrant_server import API_KEY

pytestmark = pytest.mark.system


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        assert self.path == "/v1/traces"
        self.server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def collector():
    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        server.bodies = []
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    return manifests(tmp_path_factory.mktemp("manifests"), "replay", "tls")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return certificates(tmp_path_factory.mktemp("tls"))


def container(objects, name):
    [only] = pods(objects)[name]["spec"]["containers"]
    return only


def port_of(container, port):
    return {one["name"]: one["containerPort"] for one in container["ports"]}.get(port, port)


def as_the_kubelet_would(objects, name, secret, mounted):
    """A pod's arguments and environment. `mounted` gives a local path for each in the pod."""
    spec, env = container(objects, name), {}
    for source in spec.get("envFrom", []):
        env |= named(objects, "ConfigMap")[source["configMapRef"]["name"]]["data"]
    for entry in spec["env"]:
        if "value" in entry:
            env[entry["name"]] = mounted.get(entry["value"], entry["value"])
        else:
            reference = entry["valueFrom"]["secretKeyRef"]
            if reference["key"] in secret or not reference.get("optional"):
                env[entry["name"]] = secret[reference["key"]]
    args = [re.sub(r"\$\((\w+)\)", lambda match: env[match[1]], arg) for arg in spec["args"]]
    return [mounted.get(str(Path(arg)), arg) for arg in args], env


@pytest.fixture(scope="module")
def up(tmp_path_factory, objects, files, postgres, qdrant, collector, book):
    secret = {"DATABASE_URL": postgres.url(), "QDRANT_URL": qdrant.url, "QDRANT_API_KEY": API_KEY}
    mounted = {
        "/tls/tls.crt": str(files["tls_cert"]),
        "/tls/tls.key": str(files["tls_key"]),
        "/tls/ca.crt": str(files["tls_ca"]),
        pods(objects)["ingest"]["spec"]["initContainers"][0]["args"][-1]: str(book),
    }
    tracing = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}",
        "OTEL_BSP_SCHEDULE_DELAY": "200",
    }
    with Containers(tmp_path_factory.mktemp("pods")) as up:
        for name in SERVICES:
            up.reserve(name, container(objects, name)["args"])
        for name, service in named(objects, "Service").items():
            pod, port = (
                service["spec"]["selector"]["app.kubernetes.io/name"],
                service["spec"]["ports"][0]["port"],
            )
            up.ports[f"{name}:{port}"] = up.ports[f"{pod}:{port}"]
        for name in SERVICES:
            args, env = as_the_kubelet_would(objects, name, secret, mounted)
            up.start(name, args, env | tracing)
        up.wait_started()
        # With no book yet, the retriever and the gateway must be alive but not ready.
        for name in ("retriever", "gateway"):
            assert probe(up, objects, name, "livenessProbe")
            assert not probe(up, objects, name, "readinessProbe")
        for job, volume in {"ingest": "book", "replay": "gateway"}.items():
            up.run_job(volume, *as_the_kubelet_would(objects, job, secret, mounted))
        wait_for(lambda: probe(up, objects, "gateway", "readinessProbe"), "the gateway")
        yield up


def probe(up, objects, name, kind):
    spec = container(objects, name)
    request = spec[kind]["httpGet"]
    url = f"http://{name}:{port_of(spec, request['port'])}{request['path']}"
    return http.get(up.local(url)).is_success


def is_serving(channel, service=""):
    reply = HealthStub(channel).Check(HealthCheckRequest(service=service), timeout=30)
    return reply.status == HealthCheckResponse.SERVING


@pytest.mark.parametrize("name", SERVICES)
def test_every_probe_passes(up, objects, name):
    for kind in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert probe(up, objects, name, kind), kind


def test_the_grpc_probes_of_the_base_pass_but_only_with_a_certificate(up, files, tmp_path):
    base, credentials = manifests(tmp_path), tls.for_client(Settings.load(**files))
    for name in SERVICES[:-1]:
        for kind in ("startupProbe", "livenessProbe", "readinessProbe"):
            request = container(base, name)[kind]["grpc"]
            address = up.local(f"{name}:{request['port']}")
            with grpc.secure_channel(address, credentials) as channel:
                wait_for(lambda r=request, c=channel: is_serving(c, r.get("service", "")), kind, 10)
        with grpc.insecure_channel(address) as channel, pytest.raises(grpc.RpcError):
            is_serving(channel)


def spans_of(collector, query_id):
    return [
        (service, span)
        for body in list(collector.bodies)
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans
        for service in [
            a.value.string_value for a in resource.resource.attributes if a.key == "service.name"
        ]
        for scope in resource.scope_spans
        for span in scope.spans
        if query_id in [attribute.value.string_value for attribute in span.attributes]
    ]


def test_a_turn_is_one_trace_across_all_five_without_the_readers_data(up, collector):
    url = up.local("http://gateway:8000")
    reply = http.post(f"{url}/api/query", json={"question": QUESTION}).json()
    assert reply["answered"]
    assert http.get(f"{url}/api/sessions/{reply['session_id']}").is_success

    def whole_trace():
        spans = spans_of(collector, reply["query_id"])
        known = {b"", *(span.span_id for _, span in spans)}
        everyone = {service for service, _ in spans} == {f"bookside-{name}" for name in SERVICES}
        return everyone and all(span.parent_span_id in known for _, span in spans) and spans

    spans = wait_for(whole_trace, "the trace", 60)
    assert len({span.trace_id for _, span in spans}) == 1
    roots = [(service, span.name) for service, span in spans if not span.parent_span_id]
    assert roots == [("bookside-gateway", "turn")]
    wait_for(lambda: b"GetSession" in b"".join(collector.bodies), "the session's span", 60)
    told = b"".join(collector.bodies).decode("latin-1")
    told += "".join(process.output + process.metrics() for process in up.processes.values())
    assert reply["session_id"] not in told
    assert QUESTION not in told
