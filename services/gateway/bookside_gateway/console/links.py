"""Links into the book, as the console's replies give them."""

from pydantic import BaseModel, ConfigDict


class Part(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Link(Part):
    title: str
    url: str
    chapter_id: str
