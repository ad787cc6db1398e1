"""Indexing a set's book, and putting its questions to the real retriever and answerer."""

import asyncio
import hashlib
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import bookside.languages
import bookside_book
from benchmarks.harness.stack import environment
from benchmarks.quality.cache import ANY_PORT
from benchmarks.quality.sets import QuestionSet
from bookside.rpc.client import connect
from bookside.v1.answerer_pb2 import Answer, AnswerRequest
from bookside.v1.common_pb2 import OUTCOME_SMALL_TALK, PastTurn
from bookside.v1.retriever_pb2_grpc import RetrieverServiceStub
from bookside.v1.search_pb2 import SearchRequest
from bookside_answerer.quoted.answer import quoted_answer
from bookside_answerer.settings import AnswererSettings
from bookside_retriever import server
from bookside_retriever.indexing import sync
from bookside_retriever.ranking import bm25
from bookside_retriever.settings import RetrieverSettings

HISTORY_TURNS = 5


@dataclass(frozen=True)
class Result:
    question: dict
    asked: AnswerRequest
    answer: Answer


def _stamp(book: Path) -> str:
    """Changes with the book, and with the code that indexes it."""
    folders = [
        book,
        *(Path(package.__file__).parent for package in (bookside_book, bookside.languages)),
    ]
    files = [file for folder in folders for file in sorted(folder.rglob("*")) if file.is_file()]
    files = [file for file in files if file.suffix != ".pyc"] + [
        Path(m.__file__) for m in (sync, bm25)
    ]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


@asynccontextmanager
async def retriever_of(book: Path, data_dir: Path, embedder_addr: str):
    stamp = data_dir / "stamp"
    if not stamp.exists() or stamp.read_text() != _stamp(book):
        command = [sys.executable, "-m", "bookside_cli", "ingest", book, "--data-dir", data_dir]
        env = environment({"BOOKSIDE_EMBEDDER_ADDR": embedder_addr})
        if await (await asyncio.create_subprocess_exec(*command, env=env)).wait():
            raise SystemExit(f"{book} could not be indexed")
        stamp.write_text(_stamp(book))
    settings = RetrieverSettings.load(data_dir=data_dir, embedder_addr=embedder_addr)
    async with (
        server.running(settings, ANY_PORT) as address,
        connect("retriever", RetrieverSettings.load(retriever_addr=address)) as channel,
    ):
        yield RetrieverServiceStub(channel)


async def ask(question: dict, retriever) -> Result:
    """The last turn of the question's conversation, with history as the logger keeps it."""
    history: list[PastTurn] = []
    earlier = question.get("history") or []
    for n, text in enumerate([*earlier, question["question"]]):
        search = SearchRequest(
            query=text,
            history=history[-HISTORY_TURNS:],
            chapter_context=question.get("page"),
            selected_text=question.get("selected_text") if n == len(earlier) else "",
        )
        asked = AnswerRequest(question=search, found=await retriever.Search(search))
        answer = answer_to(asked)
        if answer.outcome != OUTCOME_SMALL_TALK:
            cited = [source.passage.id for source in answer.sources]
            history.append(
                PastTurn(
                    question=text,
                    answer=answer.text,
                    passage_ids=cited,
                    request_type=answer.request_type,
                )
            )
    return Result(question, asked, answer)


MIN_CONFIDENCE = AnswererSettings.load().min_confidence


def answer_to(asked: AnswerRequest, min_confidence: float = MIN_CONFIDENCE) -> Answer:
    return quoted_answer(asked, min_confidence=min_confidence)


async def ask_all(questions: QuestionSet, retriever) -> list[Result]:
    return [await ask(question, retriever) for question in questions.questions]
