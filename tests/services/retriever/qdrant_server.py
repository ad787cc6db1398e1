"""A stand-in for a Qdrant server: its REST routes over qdrant-client's local mode.

Like Qdrant Cloud, it wants an API key and refuses filters on fields that have no index.
"""

import json
import re
import threading
import warnings
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python
from qdrant_client import QdrantClient, models

API_KEY = "stand-in-key"


class RefusedError(Exception):
    pass


class QdrantServer:
    """Use it in a `with`. While `down` is set, it drops every connection."""

    def __init__(self):
        self.client = QdrantClient(":memory:")
        self.down = False
        self.replication_factors = {}
        """By collection. Local mode keeps none."""
        self._indexed = defaultdict(set)
        self._lock = threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.qdrant = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def answer(self, method, path, body):
        with self._lock:
            if path == "/aliases":
                return self.client.get_aliases()
            if path == "/collections":
                return self.client.get_collections()
            if path == "/collections/aliases":
                changes = models.ChangeAliasesOperation(**body).actions
                return self.client.update_collection_aliases(changes)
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
                return client.upsert(name, asked.points, update_filter=asked.update_filter)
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


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _handle(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.server.qdrant.down:
            self.close_connection = True
            return
        try:
            if self.headers.get("api-key") != API_KEY:
                raise RefusedError(403, "forbidden")
            path = urlsplit(self.path).path
            result = self.server.qdrant.answer(self.command, path, json.loads(body or "{}"))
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
