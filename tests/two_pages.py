"""A book small enough to index in a moment."""

PAGES = {
    "gears.md": "# Gears\n\n## Backlash\n\nBacklash is the small gap between the teeth of two "
    "meshing gears. It makes a joint lag when its motor reverses.\n",
    "belts.md": "# Belts\n\n## Tension\n\nA timing belt skips teeth when its tension is too low. "
    "Tighten the belt by moving the idler pulley outwards.\n",
}
ON_GEARS = "What is backlash?"
ON_BELTS = "When does a timing belt skip teeth?"


def write(folder):
    folder.mkdir(parents=True)
    for name, text in PAGES.items():
        (folder / name).write_text(text, "utf-8")
    return folder
