"""Real gRPC servers whose methods are written by the test."""

from contextlib import asynccontextmanager
from functools import partial

import trustme

from bookside.rpc.client import connect
from bookside.rpc.server import serve
from bookside.settings import Settings
from bookside.v1 import answerer_pb2_grpc, retriever_pb2_grpc
from bookside.v1.search_pb2 import SearchRequest, SearchResponse

MODULES = {"retriever": retriever_pb2_grpc, "answerer": answerer_pb2_grpc}


def any_address():
    return "127.0.0.1:0"


def server(service="retriever", listen=None, *, ready=lambda: True, given=None, **methods):
    module, name = MODULES[service], f"{service.title()}ServiceServicer"
    servicer = getattr(module, name)()
    vars(servicer).update(methods)
    add = partial(getattr(module, f"add_{name}_to_server"), servicer)
    return serve(service, add, listen or any_address(), Settings.load(**given or {}), ready=ready)


def replica(name, listen=None, **options):
    """A retriever that answers every search with its own name."""

    async def search(request, rpc):
        return SearchResponse(standalone_query=name)

    return server(listen=listen, Search=search, **options)


@asynccontextmanager
async def stub(address, service="retriever", **settings):
    settings = Settings.load(**{f"{service}_addr": address}, **settings)
    async with connect(service, settings) as channel:
        yield getattr(MODULES[service], f"{service.title()}ServiceStub")(channel)


async def who(retriever):
    return (await retriever.Search(SearchRequest(), timeout=30)).standalone_query


def certificates(folder, *, authority=None, trusting=None, names=("localhost", "127.0.0.1")):
    """TLS settings for a new certificate."""
    authority = authority or trustme.CA()
    folder.mkdir(exist_ok=True)
    files = {name: folder / f"{name}.pem" for name in ("tls_cert", "tls_key", "tls_ca")}
    issued = authority.issue_cert(*names)
    issued.cert_chain_pems[0].write_to_path(files["tls_cert"])
    issued.private_key_pem.write_to_path(files["tls_key"])
    (trusting or authority).cert_pem.write_to_path(files["tls_ca"])
    return files
