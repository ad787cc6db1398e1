"""A stand-in for a Qdrant server: its REST routes over qdrant-client's local mode.

Like Qdrant Cloud, it wants an API key and refuses filters on fields that have no index. As the
server does, it saves each action on aliases by itself, and takes no request over 32 MB.
"""

import json
import re
import sys
import threading
import warnings
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python
from qdrant_client import QdrantClient, models

API_KEY = "stand-in-key"
MAX_REQUEST_BYTES = 32 * 2**20


class RefusedError(Exception):
    pass


class QdrantServer:
    """Use it in a `with`. While `down` is set, it drops every connection."""

    def __init__(self):
        self.client = QdrantClient(":memory:")
        self.down = False
        self.leader_down = False
        """One node of a cluster is lost, the fixed leader, and the others serve."""
        self.failing = []
        """Each entry fails once with a 500: a path, or an action such as `create_alias`."""
        self.replication_factors = {}
        """By collection. Local mode keeps none."""
        self._indexed = defaultdict(set)
        self._lock = threading.Lock()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.qdrant = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def _fail_if_asked(self, what):
        if what in self.failing:
            self.failing.remove(what)
            raise RefusedError(500, "Service internal error")

    def _change_aliases(self, actions):
        for action in actions:
            self._fail_if_asked(next(iter(action)))
            target = action.get("create_alias", {}).get("collection_name")
            if target and not self.client.collection_exists(target):
                raise RefusedError(404, f"Collection `{target}` doesn't exist!")
            change = models.ChangeAliasesOperation(actions=[action])
            self.client.update_collection_aliases(change.actions)
        return True

    def answer(self, method, path, query, body):
        with self._lock:
            self._fail_if_asked(path)
            if self.leader_down and query.get("ordering") == "strong":
                raise RefusedError(500, "Failed to apply update with Strong ordering via leader")
            if self.leader_down and query.get("consistency") in ("majority", "all"):
                raise RefusedError(500, "The replica set does not have enough active replicas")
            if path == "/aliases":
                return self.client.get_aliases()
            if path == "/collections":
                return self.client.get_collections()
            if path == "/collections/aliases":
                return self._change_aliases(body["actions"])
            name, rest = re.fullmatch(r"/collections/([^/]+)(.*)", path).groups()
            return self._on_collection(name, f"{method} {rest}".strip(), body)

    def _on_collection(self, name, route, body):
        client = self.client
        if route == "GET /exists":
            return {"exists": client.collection_exists(name)}
        if route == "PUT":
            if client.collection_exists(name):
                raise RefusedError(409, f"Collection `{name}` already exists!")
            asked = models.CreateCollection(**body)
            self.replication_factors[name] = asked.replication_factor or 1
            return client.create_collection(name, asked.vectors, asked.sparse_vectors)
        if not client.collection_exists(name):
            raise RefusedError(404, f"Collection `{name}` doesn't exist!")
        for condition in (body.get("filter") or body.get("update_filter") or {}).get("must", ()):
            if "key" in condition and condition["key"] not in self._indexed[name]:
                raise RefusedError(400, f"Index required but not found for {condition['key']}")
        match route:
            case "GET":
                described = client.get_collection(name)
                described.config.params.replication_factor = self.replication_factors.get(name, 1)
                return described
            case "DELETE":
                return client.delete_collection(name)
            case "PUT /index":
                self._indexed[name].add(body["field_name"])
                with warnings.catch_warnings(action="ignore"):
                    return client.create_payload_index(name, **body)
            case "PUT /points":
                asked = models.PointsList(**body)
                return client.upsert(
                    name,
                    asked.points,
                    update_filter=asked.update_filter,
                    update_mode=asked.update_mode,
                )
            case "POST /points/payload":
                asked = models.SetPayload(**body)
                return client.set_payload(name, asked.payload, asked.filter or asked.points)
            case "POST /points":
                asked = models.PointRequest(**body)
                return client.retrieve(name, asked.ids, asked.with_payload, asked.with_vector)
            case "POST /points/delete":
                return client.delete(name, TypeAdapter(models.PointsSelector).validate_python(body))
            case "POST /points/query":
                asked = models.QueryRequest(**body).model_copy(update={"params": None})
                return client.query_batch_points(name, [asked])[0]
            case "POST /points/scroll":
                asked = models.ScrollRequest(**body)
                points, offset = client.scroll(
                    name,
                    asked.filter,
                    asked.limit,
                    offset=asked.offset,
                    with_payload=asked.with_payload,
                )
                return {"points": points, "next_page_offset": offset}
        raise RefusedError(400, f"the stand-in lacks {route}")


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """A client may hang up at any time, as a retriever that stops in a poll does."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _handle(self):
        body = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
        if self.server.qdrant.down or len(body) < length:
            self.close_connection = True
            return
        try:
            if self.headers.get("api-key") != API_KEY:
                raise RefusedError(403, "forbidden")
            if length > MAX_REQUEST_BYTES:
                raise RefusedError(400, "Payload error: JSON payload is larger than allowed")
            url = urlsplit(self.path)
            query, sent = dict(parse_qsl(url.query)), json.loads(body or "{}")
            result = self.server.qdrant.answer(self.command, url.path, query, sent)
            status, reply = 200, {"status": "ok", "result": to_jsonable_python(result)}
        except RefusedError as error:
            status, reply = error.args[0], {"status": {"error": error.args[1]}}
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_PUT = do_POST = do_DELETE = _handle

    def log_message(self, *_):
        pass
