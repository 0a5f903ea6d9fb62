"""CSV files in which users' text is never run as a spreadsheet formula."""

import re
from itertools import chain
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_SPECIAL = re.compile(r'[,"\r\n]')


def as_text(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running the cell."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def csv_bytes(table: "pd.DataFrame") -> bytes:
    def written(column: "pd.Series") -> list[str]:
        """Each distinct value is formatted once."""
        which, values = column.factorize()
        texts = map(repr, values.tolist()) if values.dtype == float else map(_quoted, values.map(as_text).astype(str))
        cells = [*texts, ""]  # a missing value is numbered -1
        return [cells[number] for number in which.tolist()]

    rows = zip(*(written(column) for _, column in table.items()), strict=True)
    header = (_quoted(str(as_text(name))) for name in table.columns)
    return "".join(",".join(row) + "\n" for row in chain([header], rows)).encode()


def _quoted(cell: str) -> str:
    """As in RFC 4180. The csv module would look at every cell of a column afresh, which takes five times as long."""
    return '"' + cell.replace('"', '""') + '"' if _SPECIAL.search(cell) else cell
