"""A program written against a release keeps working. `make lint` holds the protos to this."""

import copy
import json
import re
import shutil
import subprocess

import httpx
import pytest

from tests.programs import need
from tests.releases.freeze import RELEASES, ROOT
from tests.releases.names import public_names
from tests.releases.openapi import breaks

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
GONE = object()
QUERY, REPLY = "components schemas QueryRequest", "components schemas QueryReply"
REPORT = "paths /api/admin/report get"


def frozen_document(release):
    return json.loads((release / "openapi.json").read_text("utf-8"))


def breaks_of_edit(place, value, release=RELEASES[0]):
    old = frozen_document(release)
    new = node = copy.deepcopy(old)
    *parents, last = place.split()
    for key in parents:
        node = node[int(key) if isinstance(node, list) else key]
    if value is GONE:
        del node[last]
    else:
        node[last] = value
    return list(breaks(old, new))


@each_release
def test_every_name_still_exists(release, gateway):
    promised = set((release / "names.txt").read_text("utf-8").splitlines())
    assert {"command", "flag", "setting", "metric", "tool"} <= {n.split()[0] for n in promised}
    assert promised - public_names(gateway) == set()


@each_release
def test_the_http_api_breaks_no_client(release, gateway):
    today = httpx.get(f"{gateway}/openapi.json", trust_env=False).json()
    assert list(breaks(frozen_document(release), today)) == []


@pytest.mark.parametrize(
    ("place", "value", "says"),
    [
        ("paths /api/chat", GONE, "POST /api/chat is gone"),
        ("paths /api/chat post security", [{"key": []}], "the security changed"),
        ("paths /api/chat post responses 200", GONE, "200 is gone"),
        (f"{QUERY} properties user_id", GONE, "body.user_id is gone"),
        (f"{QUERY} properties user_id", {"type": "string"}, "user_id: the type changed"),
        (f"{QUERY} properties question maxLength", 1999, "question: the maxLength changed"),
        (f"{QUERY} properties question minLength", 2, "question: the minLength changed"),
        (f"{QUERY} properties question pattern", r"\?$", "question: the pattern changed"),
        (f"{QUERY} required", ["question", "user_id"], "the need for user_id changed"),
        (f"{QUERY} additionalProperties", False, "the additionalProperties changed"),
        (f"{REPLY} properties answered", GONE, "/api/query/stream 200.data.answered is gone"),
        (f"{REPLY} properties answered type", "string", "answered: the type changed"),
        (f"{REPLY} properties confidence_score maximum", 100, "the maximum changed"),
        (f"{REPLY} required", [], "the need for answer changed"),
        ("components schemas Source properties", {}, "200.sources.similarity_score is gone"),
        (f"{REPORT} parameters 0 required", True, "the need for query.days changed"),
        (f"{REPORT} parameters 0 schema default", 7, "days: the default changed"),
        (f"{REPORT} parameters 3 schema enum", ["json"], "format: the enum changed"),
        (f"{REPORT} responses 200 content text/csv", GONE, "text/csv is gone"),
    ],
)
def test_a_breaking_edit_is_caught(place, value, says):
    assert says in "\n".join(breaks_of_edit(place, value))


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("paths /api/new", {"get": {"responses": {}}}),
        (f"{QUERY} properties language", {"type": "string"}),
        (f"{QUERY} properties question maxLength", 4000),
        (f"{QUERY} required", []),
        (f"{REPLY} properties language", {"type": "string"}),
        (f"{REPORT} parameters 3 schema enum", ["json", "csv", "xml"]),
    ],
)
def test_an_addition_is_allowed(place, value):
    assert breaks_of_edit(place, value) == []


def test_a_break_is_caught_in_a_schema_that_holds_itself():
    found = breaks_of_edit("components schemas OutlineEntry properties title", GONE, RELEASES[1])
    assert "GET /api/book 200.outline.title is gone" in found


def test_buf_catches_a_removed_field(tmp_path):
    protos = shutil.copytree(ROOT / "protos", tmp_path / "protos")
    search = protos / "bookside" / "v1" / "search.proto"
    search.write_text(
        re.sub(r"string selected_text = \d+;", "", search.read_text("utf-8")), "utf-8"
    )
    check = [need("buf"), "breaking", protos, "--against", RELEASES[0] / "protos.binpb"]
    done = subprocess.run(check, capture_output=True, text=True)
    assert done.returncode != 0
    assert '"selected_text" on message "SearchRequest" was deleted' in done.stdout
