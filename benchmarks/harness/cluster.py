"""Replicas of all five services as separate processes, each at an address that it keeps."""

import httpx
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.harness import stack

SERVICES = ("embedder", "retriever", "answerer", "logger", "gateway")
QUESTION = "How far can a lidar see?"

http = httpx.Client(trust_env=False, timeout=120)


def total(process, name, **labels):
    """The sum of a metric's samples that have these labels."""
    return sum(
        sample.value
        for family in text_string_to_metric_families(process.metrics())
        for sample in family.samples
        if sample.name == name and labels.items() <= sample.labels.items()
    )


class Cluster:
    """`cluster["logger", 0]` is a process. Each retriever gets its own copy of `index`."""

    def __init__(self, folder, index, *, replicas, env=None):
        self.folder = folder
        self.ports = {(name, n): stack.free_port() for name in SERVICES for n in range(replicas)}
        self.env = dict(env or {})
        for name in SERVICES[:-1]:
            listed = ",".join(f"127.0.0.1:{self.ports[name, n]}" for n in range(replicas))
            self.env[f"BOOKSIDE_{name.upper()}_ADDR"] = listed
        for n in range(replicas):
            stack.copy_data_dir(index, self.data_dir(("retriever", n)))
        self.processes = {}
        self.started = []

    def __getitem__(self, replica):
        return self.processes[replica]

    def data_dir(self, replica):
        return self.folder / "{}-{}".format(*replica)

    def start(self, *replicas):
        for replica in replicas:
            self.processes[replica] = stack.run(
                replica[0],
                self.data_dir(replica),
                env=self.env,
                port=self.ports[replica],
                metrics=True,
                wait=False,
            )
            self.started.append((replica, self[replica]))
        for replica in replicas:
            self[replica].wait_ready()

    def work_done(self, replica):
        """How many calls of a turn this process has handled."""
        if replica[0] == "gateway":
            return total(self[replica], "bookside_turns_total")
        method = {
            "embedder": "Embed",
            "retriever": "Search",
            "answerer": "Answer",
            "logger": "RecordTurn",
        }[replica[0]]
        return total(self[replica], "bookside_rpc_requests_total", method=method)

    def __enter__(self):
        try:
            self.start(*self.ports)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for replica, process in self.started:
            process.kill()
            # pytest shows these when a test has failed.
            unusual = [line for line in process.output.splitlines() if '"info"' not in line]
            if unusual:
                print(replica, *unusual[-10:], sep="\n")
