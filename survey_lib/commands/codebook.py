"""`survey-lib codebook`: draft how a file is read."""

import sys
from pathlib import Path

from survey_lib._utils.atomic import write_atomic
from survey_lib.reading import read_codebook, remarks
from survey_lib.reading.declarations import from_file
from survey_lib.reading.draft import to_toml
from survey_lib.reading.entry import HELD_BACK, LEFT_OUT, QUESTION


def codebook(data: str, out: str | None, declare: str | dict) -> None:
    found = read_codebook(data, **from_file(declare))
    path = Path(out or f"{Path(data).stem}.toml")
    text = to_toml(found, Path(data).name, path.parent)
    if out == "-":
        sys.stdout.buffer.write(text.encode())
        return
    if path.exists() and path.read_bytes() != text.encode():
        raise ValueError(f"{path} exists, and may hold your corrections: move it, or choose another name with --out")
    write_atomic(path, text.encode())
    used, held, left = (len(found.having(role)) for role in (QUESTION, HELD_BACK, LEFT_OUT))
    print(f"Wrote {path}. Columns: {used} used as questions, {held} held back, {left} left out.")
    for line in remarks.held_back(found):
        print(f"Held back {line}.", file=sys.stderr)
    print(f"Check it, and pass it with --declare {path}")
