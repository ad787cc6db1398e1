"""`python -m bookside_embedder.fetch` readies the models ahead of time, as for an image."""

from bookside_embedder import choice, hub, profiles
from bookside_embedder.settings import EmbedderSettings

if __name__ == "__main__":
    # The English pair always: it is what the others fall back on.
    english = choice.wanted(EmbedderSettings.model_construct())
    settings = EmbedderSettings.load()
    checkpoints = english.checkpoints + choice.wanted(settings).checkpoints
    if settings.entailment:
        checkpoints.append(profiles.ENTAILMENT)
    for checkpoint in dict.fromkeys(checkpoints):
        print(hub.fetch(checkpoint))
