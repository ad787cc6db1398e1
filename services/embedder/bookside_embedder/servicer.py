"""The embedder's RPCs."""

from collections.abc import Awaitable, Callable, Hashable, Sequence
from functools import partial
from typing import Any, TypeVar

from cachetools import LRUCache

from bookside.errors import InvalidInputError
from bookside.v1 import embedder_pb2 as pb
from bookside.v1.common_pb2 import Vector
from bookside.v1.embedder_pb2_grpc import EmbedderServiceServicer
from bookside_embedder.choice import Models
from bookside_embedder.entailment import LazyEntailer
from bookside_embedder.loaded import LoadedModels

T = TypeVar("T")

MAX_TEXTS = 256
MAX_CHARACTERS = 50_000
# Results kept for questions that are asked again; about 10 MB when full.
REMEMBERED = 4096


def _checked(texts: Sequence[str], query: str = "") -> list[str]:
    if len(texts) > MAX_TEXTS:
        raise InvalidInputError(f"{len(texts)} texts in one call; send at most {MAX_TEXTS}")
    if any(len(text) > MAX_CHARACTERS for text in (query, *texts)):
        raise InvalidInputError(f"a text is over {MAX_CHARACTERS} characters; cut it into parts")
    return list(texts)


def _described(models: Models) -> dict[str, Any]:
    slope, intercept = models.embedding.cosine_scale
    return {
        "model": models.embedding.name,
        "multilingual": models.multilingual,
        "window": models.embedding.window,
        "cosine_scale": pb.CosineScale(slope=slope, intercept=intercept),
    }


class Servicer(EmbedderServiceServicer):
    def __init__(self, models: LoadedModels, entailer: LazyEntailer | None) -> None:
        self._models, self._entailer = models, entailer
        self._lane = models.questions
        self._results: LRUCache[Hashable, Any] = LRUCache(REMEMBERED)

    async def _remembering(
        self, key: Hashable, texts: list[str], work: Callable[[list[str]], Awaitable[list[T]]]
    ) -> list[T]:
        known = {text: self._results.get((key, text)) for text in texts}
        if new := [text for text, result in known.items() if result is None]:
            for text, result in zip(new, await work(new), strict=True):
                known[text] = self._results[key, text] = result
        results: list[Any] = [known[text] for text in texts]
        return results

    async def Embed(self, request: pb.EmbedRequest, context: Any) -> pb.EmbedResponse:
        loaded = await self._models.for_language(request.language)
        passages = request.passages or request.background

        async def embed(texts: list[str]) -> list[Vector]:
            vectors = await loaded.embedding.embed(
                texts, background=request.background, passages=passages
            )
            return [Vector(values=vector) for vector in vectors]

        texts = _checked(request.texts)
        vectors = await (
            embed(texts)
            if request.background
            else self._remembering((loaded.chosen.embedding.name, passages), texts, embed)
        )
        return pb.EmbedResponse(
            vectors=vectors, reranks=loaded.reranker is not None, **_described(loaded.chosen)
        )

    async def Rerank(self, request: pb.RerankRequest, context: Any) -> pb.RerankResponse:
        texts = _checked(request.texts, request.query)
        if not (reranker := (await self._models.for_language(request.language)).reranker):
            return pb.RerankResponse()
        work = partial(self._lane.map, "rerank", partial(reranker.score, request.query))
        return pb.RerankResponse(
            scores=await self._remembering((reranker, request.query), texts, work)
        )

    async def Entail(self, request: pb.EntailRequest, context: Any) -> pb.EntailResponse:
        texts = _checked([request.hypothesis], request.premise)
        if not (model := self._entailer and self._entailer.get()):
            return pb.EntailResponse()
        work = partial(self._lane.map, "entail", partial(model.judge, request.premise))
        ((entailed, contradicted),) = await self._remembering(
            ("entail", request.premise), texts, work
        )
        return pb.EntailResponse(
            entailment=pb.Entailment(entailed=entailed, contradicted=contradicted)
        )

    async def Describe(
        self, request: pb.EmbedderServiceDescribeRequest, context: Any
    ) -> pb.EmbedderServiceDescribeResponse:
        models = (await self._models.for_language(request.language)).chosen
        return pb.EmbedderServiceDescribeResponse(
            dimensions=models.embedding.dimensions, **_described(models)
        )
