"""`search_textbook`, with which the model searches again."""

import asyncio
from typing import TYPE_CHECKING

import grpc
from pydantic import BaseModel, Field, ValidationError

from bookside.v1.retriever_pb2 import RetrieverServiceDescribeRequest
from bookside.v1.search_pb2 import SearchRequest, SearchResponse
from bookside_answerer.written.chat import Call
from bookside_answerer.written.messages import Message

if TYPE_CHECKING:
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

NAME = "search_textbook"
MAX_CALLS = 3
MAX_CHARACTERS = 2000
# A longer list would crowd passages out of the prompt; a wrong guess is told the right names.
MAX_MODULES_LISTED = 40
DESCRIBE_SECONDS = 1
SEARCH_SECONDS = 10


class Arguments(BaseModel, str_strip_whitespace=True):
    query: str = Field(min_length=1)
    selected_text: str | None = None
    module_filter: str | None = None


async def describe(retriever: "RetrieverServiceAsyncStub") -> list[Message]:
    """The tool with the book's modules as they are now; none while the retriever is down."""
    try:
        book = await retriever.Describe(RetrieverServiceDescribeRequest(), timeout=DESCRIBE_SECONDS)
    except grpc.aio.AioRpcError:
        return []
    listed = {"enum": ["all", *book.modules]} if len(book.modules) <= MAX_MODULES_LISTED else {}
    properties = {
        "query": {"type": "string", "description": "A question that stands on its own."},
        "selected_text": {"type": "string", "description": "Text that the reader selected."},
        "module_filter": {"type": "string", "description": "A module to search in.", **listed},
    }
    function = {
        "name": NAME,
        "description": "Search the textbook, if the passages given do not answer the question.",
        "parameters": {"type": "object", "properties": properties, "required": ["query"]},
    }
    return [{"type": "function", "function": function}]


def calling(calls: list[Call]) -> Message:
    """The assistant's message to send back. Servers parse its arguments, so they must be JSON."""
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": [
            {
                "id": call.id,
                "type": "function",
                "function": {
                    "name": call.name or NAME,
                    "arguments": call.arguments if _arguments(call) else "{}",
                },
            }
            | ({"extra_content": call.extra_content} if call.extra_content else {})
            for call in calls
        ],
    }


async def run(
    calls: list[Call], question: SearchRequest, retriever: "RetrieverServiceAsyncStub"
) -> list[SearchResponse | str]:
    """For each call, what it found, or what to tell the model instead."""
    searches = [_search(call, question, retriever) for call in calls[:MAX_CALLS]]
    refused = [f"Not run: at most {MAX_CALLS} searches at a time."] * len(calls[MAX_CALLS:])
    return [*await asyncio.gather(*searches), *refused]


def _arguments(call: Call) -> Arguments | None:
    try:
        return Arguments.model_validate_json(call.arguments)
    except ValidationError:
        return None


async def _search(
    call: Call, question: SearchRequest, retriever: "RetrieverServiceAsyncStub"
) -> SearchResponse | str:
    if call.name != NAME:
        return f"There is no such tool; the only one is {NAME}."
    if not (arguments := _arguments(call)):
        return 'The arguments must be a JSON object of strings, like {"query": "..."}.'
    # The reader's own filter binds the model too.
    chosen = question.module_filter if question.module_filter.casefold() != "all" else ""
    request = SearchRequest(
        query=arguments.query[:MAX_CHARACTERS],
        selected_text=(arguments.selected_text or "")[:MAX_CHARACTERS],
        module_filter=chosen or (arguments.module_filter or "")[:MAX_CHARACTERS],
        chapter_context=question.chapter_context,
    )
    try:
        return await retriever.Search(request, timeout=SEARCH_SECONDS)
    except grpc.aio.AioRpcError as error:
        if error.code() == grpc.StatusCode.INVALID_ARGUMENT:
            return error.details() or "The arguments are not valid."
        return "The search failed. Answer from the passages that you have."
