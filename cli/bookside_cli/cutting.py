"""Finding a book's language, choosing the models for it, and cutting passages to fit them."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Literal

import click
import grpc

from bookside.errors import BooksideError
from bookside.languages import detect, language, primary
from bookside.rpc.client import connect
from bookside.v1.embedder_pb2 import EmbedderServiceDescribeRequest
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside_book import Book
from bookside_book.book import LANGUAGE_TAG
from bookside_cli.terminal import printable, warn
from bookside_embedder import choice, hub
from bookside_embedder.choice import Models
from bookside_embedder.profiles import EMBEDDING_PROFILES, EmbeddingProfile
from bookside_embedder.settings import EmbedderSettings
from bookside_embedder.tokens import token_counter
from bookside_retriever.settings import RetrieverSettings

CONNECT_SECONDS = 10
SAMPLE_PASSAGES = 40
# Stop words are a third or more of English prose, and English ones a tenth or less of any other.
ENGLISH_SHARE = 0.25
_CODE = re.compile(r"(`+).*?\1|\]\([^)]*\)", re.DOTALL)

Place = Literal["here", "apart", "unseen"]
"""Where the embedder is: in this process; a service of its own; or one that chooses as `serve`
does but is not this command's, as behind a gateway or in a dry run."""


def detected_language(book: Book) -> str:
    step = max(len(book.passages) // SAMPLE_PASSAGES, 1)
    sample = " ".join(_CODE.sub(" ", p.content)[:400] for p in book.passages[::step])
    # An English book is spared the detector's time and memory.
    english = language("en")
    words = [word for word in english.words(sample) if not word.isdigit()]
    if sum(not english.word_stems(word) for word in words) >= ENGLISH_SHARE * len(words):
        return "en"
    return detect(sample, "en")


class Cutter:
    """The first reading of the book chooses the models. Later ones, under `--watch`, keep them."""

    def __init__(self, language: str | None, place: Place, *, rerank: bool | None = None) -> None:
        self._flag = (language or "").strip().replace("_", "-")
        if self._flag and not LANGUAGE_TAG.fullmatch(self._flag):
            raise BooksideError(f"--language {language} is not a code; give one like de or pt-BR")
        self._place = place
        self._settings = EmbedderSettings.load(rerank=rerank)
        self._sizes = RetrieverSettings.load()
        self.models: Models | None = None
        self.language = ""

    def read(self, read_book: Callable[..., Book]) -> Book:
        """`read_book` takes `count_tokens`, `max_tokens` and `overlap`."""
        models = self.models or choice.for_english(self._settings)
        book = self._cut(read_book, models.embedding)
        code = book.language or self._flag or detected_language(book)
        if self.models is None:
            if self._flag and primary(self._flag) != primary(code):
                warn(f"--language is not used, since the book says that it is in {code}")
            self.models, self.language = self._choose(code), code
            profile = self.models.embedding
            if self._sizes.passage_tokens > profile.window:
                warn(
                    f"{profile.name} reads only {profile.window} tokens of a passage, "
                    "so they are cut to that; lower BOOKSIDE_PASSAGE_TOKENS"
                )
            if profile != models.embedding:
                book = self._cut(read_book, profile)
        return replace(book, language=code)

    def _cut(self, read_book: Callable[..., Book], profile: EmbeddingProfile) -> Book:
        counter = cache(token_counter)  # Late, so that a wrong folder is refused before a download.
        size = min(self._sizes.passage_tokens, profile.window)
        return read_book(
            count_tokens=lambda text: counter(profile)(text),
            max_tokens=size,
            overlap=min(self._sizes.passage_overlap, size // 2),
        )

    def _choose(self, code: str) -> Models:
        settings, is_english = self._settings, primary(code) == "en"
        models = choice.wanted(settings, english_book=is_english)
        if not models.multilingual:
            if not is_english and settings.multilingual is not False:
                warn(
                    f"the book is in {code}, and {models.embedding.name} reads only English; "
                    "unset BOOKSIDE_EMBEDDING_MODEL"
                )
            return models
        if self._place == "apart":
            models = self._running_apart(code, models)
        if self._place == "here":
            names = " and ".join(checkpoint.name for checkpoint in models.checkpoints)
            why = "Readers may ask in any language" if is_english else f"The book is in {code}"
            click.echo(printable(f"{why}: using {names or models.embedding.name}."), err=True)
            return choice.available(settings, warn, english_book=is_english)
        try:
            if checkpoint := models.embedding.checkpoint:
                hub.file(checkpoint, checkpoint.vocabulary)
        except BooksideError as error:
            warn(f"cutting passages for the English model: {error}")
            return choice.for_english(settings)
        return models

    def _running_apart(self, code: str, models: Models) -> Models:
        """What the embedder would run for the book, or else what this command's settings would."""
        if self._settings.embedder_addr:
            models = asyncio.run(self._ask_embedder(code)) or models
        if not models.multilingual:
            warn(
                "carrying on with models for English, which answer other languages badly; "
                "set BOOKSIDE_MULTILINGUAL=on for the embedder and for this command"
            )
        return models

    async def _ask_embedder(self, code: str) -> Models | None:
        async with connect("embedder", self._settings) as channel:
            try:
                described = await EmbedderServiceStub(channel).Describe(
                    EmbedderServiceDescribeRequest(language=code),
                    timeout=CONNECT_SECONDS,
                    wait_for_ready=True,
                )
            except grpc.aio.AioRpcError:
                return None  # The ingest that follows says so.
        profile = EMBEDDING_PROFILES.get(described.model)
        return Models(profile, None, described.multilingual) if profile else None
