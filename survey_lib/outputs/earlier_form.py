"""A form that is replaced is kept, so that answers to it can still be read."""

import json
from collections.abc import Mapping
from itertools import chain, count
from pathlib import Path

from survey_lib.outputs.folder import Folder


def keeping_earlier_form(folder: Folder, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """`files`, and a copy under earlier/ of the form that they replace: answers to it may still be coming in.

    A form can keep its id while its model and first wave change, so a later copy goes into earlier/ID-2, and so on.
    """

    def held_in(place: Path) -> dict[str, bytes]:
        paths = [place / name for name in ("form.json", "model.json", "first_wave.json")]
        return {path.name: path.read_bytes() for path in paths if path.is_file()}

    old = held_in(folder.path)
    if "form.json" not in files or "form.json" not in old or all(files.get(name) == old[name] for name in old):
        return dict(files)
    form_id = json.loads(old["form.json"]).get("id", "version-1")
    places = chain([f"earlier/{form_id}"], (f"earlier/{form_id}-{number}" for number in count(2)))
    place = next(place for place in places if held_in(folder.path / place) in ({}, old))
    return {**{f"{place}/{name}": content for name, content in old.items()}, **files}
