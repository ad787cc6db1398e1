"""`python -m bookside_embedder.fetch` readies the models ahead of time, as for an image."""

from bookside_embedder import hub

if __name__ == "__main__":
    for checkpoint in (hub.EMBEDDING, hub.RERANKING):
        checkpoint.tokenizer()
        print(checkpoint.graph())
