"""The manifests against a real API server. There is no kubelet, so no pod runs here."""

import subprocess
from contextlib import ExitStack

import pytest
import trustme
import yaml

from benchmarks.harness.stack import free_port
from benchmarks.harness.waiting import wait_for
from bookside.rpc.server import GRACE_SECONDS
from tests.cluster.programs import background
from tests.deploy.files import SERVICES, manifests, named, pods
from tests.programs import need

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    authority = trustme.CA(key_type=trustme.KeyType.RSA)
    authority.cert_pem.write_to_path(folder / "ca.pem")
    issued = authority.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA)
    issued.private_key_and_cert_chain_pem.write_to_path(pem := folder / "server.pem")
    (folder / "tokens").write_text("only-for-tests,admin,1,system:masters\n")
    (folder / "kubeconfig").touch()
    store, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    port = free_port()
    etcd = [need("etcd"), f"--data-dir={folder}/etcd", f"--initial-cluster=default={peers}"]
    etcd += [f"--listen-client-urls={store}", f"--advertise-client-urls={store}"]
    etcd += [f"--listen-peer-urls={peers}", f"--initial-advertise-peer-urls={peers}"]
    api = [need("kube-apiserver"), f"--etcd-servers={store}", f"--secure-port={port}"]
    api += ["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1"]
    api += ["--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/24"]
    api += [f"--tls-cert-file={pem}", f"--tls-private-key-file={pem}"]
    api += [f"--service-account-key-file={pem}", f"--service-account-signing-key-file={pem}"]
    api += ["--service-account-issuer=https://127.0.0.1", f"--token-auth-file={folder}/tokens"]
    client = [need("kubectl"), f"--server=https://127.0.0.1:{port}", "--token=only-for-tests"]
    client += [f"--certificate-authority={folder}/ca.pem", f"--kubeconfig={folder}/kubeconfig"]
    client += [f"--cache-dir={folder}/cache"]

    def run(*args, objects=()):
        text = yaml.safe_dump_all(objects)
        return subprocess.run([*client, *args], input=text, capture_output=True, text=True)

    with ExitStack() as stack:
        stack.enter_context(background(etcd, folder))
        stack.enter_context(background(api, folder))
        wait_for(lambda: run("get", "--raw=/readyz").returncode == 0, "the API server")
        run("create", "namespace", "bookside").check_returncode()
        label = "pod-security.kubernetes.io/warn=restricted"
        run("label", "namespace", "bookside", label).check_returncode()
        yield run


def dry_run(kubectl, objects):
    flags = ["--server-side", "--dry-run=server", "--validate=strict", "--warnings-as-errors"]
    return kubectl("apply", *flags, "-f", "-", objects=objects)


@pytest.mark.parametrize("components", [(), ("replay", "tls")], ids=["base", "components"])
def test_the_api_server_accepts_every_object_as_restricted(kubectl, tmp_path, components):
    objects = manifests(tmp_path, *components)
    done = dry_run(kubectl, objects)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("(server dry run)") == len(objects)


def test_the_dry_run_refuses_a_pod_that_may_be_root(kubectl, tmp_path):
    logger = named(manifests(tmp_path), "Deployment")["logger"]
    del logger["spec"]["template"]["spec"]["securityContext"]
    done = dry_run(kubectl, [logger])
    assert done.returncode != 0
    assert "runAsNonRoot" in done.stderr


def test_each_service_has_its_objects_and_time_to_drain(tmp_path):
    objects = manifests(tmp_path)
    assert not named(objects, "Secret")
    for service in SERVICES:
        pod = pods(objects)[service]
        spec = {
            item["kind"]: item["spec"] for item in objects if item["metadata"]["name"] == service
        }
        for selector in (
            spec["Service"]["selector"],
            spec["PodDisruptionBudget"]["selector"]["matchLabels"],
            spec["NetworkPolicy"]["podSelector"]["matchLabels"],
        ):
            assert selector == {"app.kubernetes.io/name": service}
            assert selector.items() <= pod["metadata"]["labels"].items()
        scaled = spec["HorizontalPodAutoscaler"]["scaleTargetRef"]
        assert scaled["name"] == service
        assert "replicas" not in spec[scaled["kind"]]
        assert (spec["Service"].get("clusterIP") == "None") == (service != "gateway")
        pause = pod["spec"]["containers"][0]["lifecycle"]["preStop"]["sleep"]["seconds"]
        assert pod["spec"]["terminationGracePeriodSeconds"] > pause + GRACE_SECONDS


def test_every_pod_fits_beside_the_systems_on_a_node_with_two_cores(tmp_path):
    for name, pod in pods(manifests(tmp_path, "replay")).items():
        asked = str(pod["spec"]["containers"][0]["resources"]["requests"]["cpu"])
        assert float(asked.replace("m", "e-3")) <= 1, name


def test_network_policies_admit_exactly_the_pods_that_are_set_to_call(tmp_path):
    objects = manifests(tmp_path, "replay")
    for service in SERVICES[:-1]:
        setting = f"BOOKSIDE_{service.upper()}_ADDR"
        callers = {
            name
            for name, pod in pods(objects).items()
            if any(entry["name"] == setting for entry in pod["spec"]["containers"][0]["env"])
        }
        rule = named(objects, "NetworkPolicy")[service]["spec"]["ingress"][0]
        assert rule["ports"] == [{"port": "grpc"}]
        [source] = rule["from"]
        assert set(source["podSelector"]["matchExpressions"][0]["values"]) == callers
