"""The tools with which the model searches again, reads a page, and reads the outline."""

import asyncio
from dataclasses import dataclass

import grpc
from pydantic import BaseModel, Field, ValidationError

from bookside.v1.answerer_pb2 import AnswerRequest
from bookside.v1.common_pb2 import Source
from bookside.v1.retriever_pb2 import (
    GetPageRequest,
    RetrieverServiceDescribeResponse,
)
from bookside.v1.search_pb2 import SearchRequest, SearchResponse
from bookside_answerer.written import outline
from bookside_answerer.written.chat import Call, Completion
from bookside_answerer.written.library import Library
from bookside_answerer.written.messages import Message

SEARCH, READ_PAGE, READ_OUTLINE = "search_textbook", "read_page", "read_outline"
MAX_CALLS = 3
MAX_CHARACTERS = 2000
# A longer list would crowd passages out of the prompt; a wrong guess is told the right names.
MAX_MODULES_LISTED = 40


class SearchArguments(BaseModel, str_strip_whitespace=True):
    query: str = Field(min_length=1)
    module_filter: str | None = None


class PageArguments(BaseModel, str_strip_whitespace=True):
    page: str = Field(min_length=1)


@dataclass(frozen=True)
class Found:
    """What a call gave: passages, the outline, or a fault to tell the model of."""

    search: SearchResponse | None = None
    page: tuple[Source, ...] = ()
    outline: str = ""
    fault: str = ""


def offered(book: RetrieverServiceDescribeResponse) -> list[Message]:
    def tool(name: str, description: str, **properties: Message) -> Message:
        parameters = {"type": "object", "properties": properties, "required": list(properties)[:1]}
        function = {"name": name, "description": description, "parameters": parameters}
        return {"type": "function", "function": function}

    def text(description: str) -> Message:
        return {"type": "string", "description": description}

    listed = {"enum": ["all", *book.modules]} if len(book.modules) <= MAX_MODULES_LISTED else {}
    return [
        tool(
            SEARCH,
            "Search the textbook, if the passages given do not answer the question.",
            query=text("A question that stands on its own."),
            module_filter=text("A module to search in.") | listed,
        ),
        tool(READ_PAGE, "Read a page of the textbook.", page=text("Its title or its path.")),
        tool(READ_OUTLINE, "Read the textbook's table of contents."),
    ]


def calling(reply: Completion, said: str) -> Message:
    """The assistant's message to send back. Servers parse its arguments, so they must be JSON."""

    def arguments(call: Call) -> str:
        try:
            (PageArguments if call.name == READ_PAGE else SearchArguments).model_validate_json(
                call.arguments
            )
        except ValidationError:
            return "{}"
        return call.arguments

    return {
        "role": "assistant",
        "content": said or None,
        **reply.reasoning,
        "tool_calls": [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name or SEARCH, "arguments": arguments(call)},
            }
            | ({"extra_content": call.extra_content} if call.extra_content else {})
            for call in reply.calls
        ],
    }


@dataclass(frozen=True)
class Tools:
    """For one question. The reader's own filter binds the model too."""

    asked: AnswerRequest
    library: Library

    async def run(self, calls: list[Call]) -> list[Found]:
        refused = Found(fault=f"Not run: at most {MAX_CALLS} calls at a time.")
        results = await asyncio.gather(*map(self._run, calls[:MAX_CALLS]))
        return [*results, *[refused] * len(calls[MAX_CALLS:])]

    @property
    def _module(self) -> str:
        chosen = self.asked.question.module_filter
        return chosen if chosen.casefold() != "all" else ""

    async def _run(self, call: Call) -> Found:
        failed = Found(fault="That failed. Answer from the passages that you have.")
        try:
            if call.name == SEARCH:
                return await self._search(SearchArguments.model_validate_json(call.arguments))
            if call.name == READ_PAGE:
                return await self._read(PageArguments.model_validate_json(call.arguments).page)
        except ValidationError:
            name = "query" if call.name == SEARCH else "page"
            return Found(
                fault=f'The arguments must be a JSON object of strings, like {{"{name}": "..."}}.'
            )
        except grpc.aio.AioRpcError as error:
            if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED:
                raise
            if error.code() == grpc.StatusCode.NOT_FOUND:
                return Found(fault=f"There is no such page; {READ_OUTLINE} gives their titles.")
            if error.code() == grpc.StatusCode.INVALID_ARGUMENT:
                return Found(fault=error.details() or "The arguments are not valid.")
            return failed
        if call.name == READ_OUTLINE:
            return Found(outline=text) if (text := await self.library.outline()) else failed
        return Found(fault=f"There is no such tool; use {SEARCH}, {READ_PAGE} or {READ_OUTLINE}.")

    async def _search(self, arguments: SearchArguments) -> Found:
        request = SearchRequest(
            query=arguments.query[:MAX_CHARACTERS],
            plain=True,
            module_filter=self._module or (arguments.module_filter or "")[:MAX_CHARACTERS],
            chapter_context=self.asked.question.chapter_context,
        )
        return Found(search=await self.library.retriever.Search(request))

    async def _read(self, name: str) -> Found:
        book = await self.library.book(with_outline=True)
        page = outline.page_named(name[:MAX_CHARACTERS], book.outline if book else ())
        reply = await self.library.retriever.GetPage(GetPageRequest(page=page))
        # The filter may be a folder's name, and what the search found shows which module that is.
        modules = {self._module, *(s.passage.module_id for s in self.asked.found.sources[:1])}
        if self._module and any(passage.module_id not in modules for passage in reply.passages):
            return Found(fault="That page is outside the module that the reader chose.")
        return Found(page=tuple(Source(passage=passage) for passage in reply.passages))
