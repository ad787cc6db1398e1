"""The replies that the API gives. They are plain dicts, typed here for mypy and for OpenAPI."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import Field
from pydantic_core import to_json
from starlette.responses import Response
from typing_extensions import TypedDict

from bookside.citations import cite
from bookside.limits import MAX_ANSWER_CHARACTERS
from bookside.request_types import name_of
from bookside.v1 import common_pb2, search_pb2
from bookside.v1.answerer_pb2 import Answer
from bookside.v1.logger_pb2 import Turn
from bookside_gateway.schemas.fields import Id, RequestType
from bookside_gateway.schemas.practice import PracticeSet, set_of

Score = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0)]
Markdown = Annotated[
    str,
    Field(
        max_length=MAX_ANSWER_CHARACTERS,
        description="Markdown, in which mark `[n]` is the nth link.",
    ),
]
Answered = Annotated[bool, Field(description="Whether the answer comes from the book.")]


class Citation(TypedDict):
    """A link to a section. `url` is a path on the book's site."""

    title: str
    url: str
    chapter_id: str


class Suggestion(Citation):
    """A section that comes near to an unanswered question."""

    excerpt: Annotated[
        str, Field(description="On a near miss, the closest that the book comes; else empty.")
    ]


class Source(TypedDict):
    """A passage of the book."""

    id: Id
    chunk_id: str
    content: str
    title: str
    section_title: str
    url: str
    chapter_id: str
    module_id: str
    file_path: str
    similarity_score: Annotated[Score, Field(description="Cosine; 0 with no vector to compare.")]
    source_rank: Annotated[int, Field(ge=1, description="Its place in the list, from 1.")]
    supporting_text: Annotated[
        str, Field(description="In an answer, the passage's sentence that backs it; else empty.")
    ]


class TokenUsage(TypedDict):
    """What a language model read and wrote."""

    input: Count
    output: Count
    total: Count


class Offer(TypedDict):
    """A button. Send its `label` as the question, and the whole of it as `offer`."""

    label: str
    request_type: RequestType
    target: str


class SimilarAnswer(TypedDict):
    """An answer that the author wrote, with the question that it was written for."""

    question: str
    answer: str


class Reply(TypedDict):
    answer: Markdown
    answered: Answered
    request_type: Annotated[RequestType, Field(description="What the message was taken to ask.")]
    by_author: Annotated[bool, Field(description="Whether the book's author wrote the answer.")]
    suggestions: Annotated[
        list[Suggestion], Field(description="If unanswered, the nearest sections.")
    ]
    author_answer: Annotated[
        SimilarAnswer | None,
        Field(description="The author's answer to a similar question, to show beside `answer`."),
    ]
    missing: Annotated[
        list[str],
        Field(max_length=3, description="Words that were asked about, and the quotations lack."),
    ]
    offers: Annotated[list[Offer], Field(max_length=3, description="What could be asked next.")]
    follow_ups: Annotated[list[str], Field(max_length=3, description="The labels of `offers`.")]
    unsupported: Annotated[
        list[str],
        Field(
            description="The sentences and blocks of code of a written answer that no passage "
            "backs, each exactly as it stands in `answer`."
        ),
    ]
    conflicts: Annotated[
        list[str], Field(description="The sentences of a written answer that the book contradicts.")
    ]
    practice: Annotated[
        PracticeSet | None, Field(description="After “quiz me”, a set as `/api/practice` gives it.")
    ]
    session_id: Id
    query_id: Id


class ChatReply(Reply):
    tokens_used: Count
    citations: list[Citation]


class QueryReply(Reply):
    sources: list[Source]
    confidence_score: Score
    retrieved_content_ids: Annotated[list[Id], Field(description="Every passage that was found.")]
    token_usage: TokenUsage
    response_time_ms: Count
    answer_id: Id


class SearchReply(TypedDict):
    results: list[Source]


def json_response(reply: Any) -> Response:
    """A route that returns this is spared FastAPI's second validation of its own reply."""
    return Response(to_json(reply), media_type="application/json")


def score(value: float) -> float:
    """Within 0 and 1, NaN included, and without the false digits of a 32-bit float."""
    return round(min(value, 1.0), 4) if value > 0 else 0.0


def citations(links: Iterable[common_pb2.Citation]) -> list[Citation]:
    return [{"title": link.title, "url": link.url, "chapter_id": link.chapter_id} for link in links]


def offers(made: Iterable[search_pb2.Offer]) -> list[Offer]:
    return [{"label": o.label, "request_type": name_of(o.type), "target": o.target} for o in made]


def sources(found: Iterable[common_pb2.Source]) -> list[Source]:
    return [_source(source, rank) for rank, source in enumerate(found, 1)]


def _source(source: common_pb2.Source, rank: int) -> Source:
    passage = source.passage
    return {
        "id": passage.id,
        "chunk_id": passage.chunk_id,
        "content": passage.content,
        "title": passage.title,
        "section_title": passage.section_title,
        "url": passage.url,
        "chapter_id": passage.chapter_id,
        "module_id": passage.module_id,
        "file_path": passage.file_path,
        "similarity_score": score(source.similarity_score),
        "source_rank": rank,
        "supporting_text": source.supporting_text,
    }


def _reply(turn: Turn, answer: Answer) -> Reply:
    similar = answer.author_answer
    return {
        "answer": answer.text,
        "answered": answer.outcome == common_pb2.OUTCOME_ANSWERED,
        "request_type": name_of(turn.request_type),
        "by_author": answer.by_author,
        "author_answer": {"question": similar.question, "answer": similar.answer}
        if similar.id
        else None,
        "missing": list(answer.missing),
        "offers": offers(answer.offers),
        "suggestions": [
            {"title": s.title, "url": s.url, "chapter_id": s.chapter_id, "excerpt": s.excerpt}
            for s in answer.suggestions
        ],
        "follow_ups": list(answer.follow_ups),
        "unsupported": list(answer.unsupported),
        "conflicts": [conflict.sentence for conflict in answer.conflicts],
        "practice": set_of(answer.practice_id, answer.practice) if answer.practice_id else None,
        "session_id": turn.session_id,
        "query_id": turn.query_id,
    }


def chat_reply(turn: Turn, answer: Answer) -> ChatReply:
    return {
        **_reply(turn, answer),
        "tokens_used": answer.usage.input + answer.usage.output,
        "citations": citations(cite(source.passage) for source in answer.sources),
    }


def query_reply(turn: Turn, answer: Answer) -> QueryReply:
    usage = answer.usage
    return {
        **_reply(turn, answer),
        "sources": sources(answer.sources),
        "confidence_score": score(answer.confidence),
        "retrieved_content_ids": [passage.id for passage in turn.retrieved],
        "token_usage": {
            "input": usage.input,
            "output": usage.output,
            "total": usage.input + usage.output,
        },
        "response_time_ms": turn.response_time_ms,
        "answer_id": turn.answer_id,
    }
