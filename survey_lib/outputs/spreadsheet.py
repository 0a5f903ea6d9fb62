"""CSV files in which users' text is never run as a spreadsheet formula."""

import csv
import io
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def as_text(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running the cell."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def csv_bytes(table: "pd.DataFrame") -> bytes:
    def written(column: "pd.Series") -> Any:
        """Each distinct value is formatted once."""
        which, values = column.factorize()
        texts = values.map(as_text).astype(str).astype(object).insert(len(values), "")
        return texts.to_numpy()[which]

    text = io.StringIO()
    rows = zip(*(written(column) for _, column in table.items()), strict=True)
    csv.writer(text, lineterminator="\n").writerows([map(as_text, table.columns), *rows])
    return text.getvalue().encode()
