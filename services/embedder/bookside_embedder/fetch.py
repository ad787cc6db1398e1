"""`python -m bookside_embedder.fetch` readies the models ahead of time, as for an image."""

from bookside_embedder import choice, hub
from bookside_embedder.settings import EmbedderSettings

if __name__ == "__main__":
    # The English pair always: it is what the others fall back on.
    english = choice.wanted(EmbedderSettings.model_construct())
    chosen = choice.wanted(EmbedderSettings.load())
    for checkpoint in dict.fromkeys(english.checkpoints + chosen.checkpoints):
        print(hub.fetch(checkpoint))
