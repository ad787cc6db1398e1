import re
import uuid

import httpx


def reader(url):
    """Asks in one session."""
    session = str(uuid.uuid4())

    def ask(question, **fields):
        body = {"question": question, "session_id": session, **fields}
        reply = httpx.post(f"{url}/api/query", json=body, trust_env=False, timeout=120)
        return reply.raise_for_status().json()

    return ask


def pages(reply):
    return {source["file_path"] for source in reply["sources"]}


def sections(reply):
    return [source["section_title"] for source in reply["sources"]]


def quoted(reply):
    """The Markdown of each quotation in `answer`."""
    blocks = re.findall(r"(?m)(?:^>.*\n?)+", reply["answer"])
    return [re.sub(r"(?m)^> ?", "", block).strip() for block in blocks]
