"""A real S3 server: SeaweedFS, on the loopback address alone."""

import json
import subprocess
from contextlib import contextmanager

import httpx

from benchmarks.harness.stack import free_port
from benchmarks.harness.waiting import wait_for
from tests.programs import need

BUCKET, KEY, SECRET = "books", "bookside", "only-for-tests"


@contextmanager
def s3_server(folder):
    """Yields the `AWS_` variables that lead to it."""
    folder.mkdir()
    who = {
        "name": KEY,
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [who]}))
    parts = ("master", "volume", "filer", "s3")
    ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
    command = [need("weed"), "server", "-s3", f"-dir={folder}", f"-s3.config={folder}/s3.json"]
    command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
    command += ["-s3.port.iceberg=0", "-master.volumeSizeLimitMB=32", "-volume.max=30"]
    command += ["-master.peers=none"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    command += [f"-{part}.localSocket={folder}/{part}" for part in ("filer", "s3")]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"

    def has_bucket():
        try:
            bucket = f"http://127.0.0.1:{ports['filer.port']}/buckets/{BUCKET}/"
            httpx.get(endpoint, trust_env=False)
            return httpx.post(bucket, trust_env=False).is_success
        except httpx.TransportError:
            return False

    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        wait_for(has_bucket, "the S3 server")
        yield {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
        }
    finally:
        process.kill()
        process.wait()
