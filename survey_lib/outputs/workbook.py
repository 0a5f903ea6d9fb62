"""Excel workbooks in which users' text is never run as a formula."""

import io
import re
import textwrap
import zipfile
from datetime import datetime
from typing import Any

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")  # which a workbook cannot hold


class Workbook:
    """A thin layer over openpyxl, which is slow to import and so is loaded only here. Rows are written in order."""

    def __init__(self) -> None:
        import openpyxl

        self._book = openpyxl.Workbook(write_only=True)
        self._new_cell = openpyxl.cell.WriteOnlyCell

    def sheet(self, name: str) -> Any:
        return self._book.create_sheet(name)

    def add_style(self, name: str, number_format: str = "General", align: str = "right", **font: Any) -> None:
        from openpyxl.styles import Alignment, Font, NamedStyle

        alignment = Alignment(horizontal=align, vertical="top", wrap_text=True)
        style = NamedStyle(
            name, Font(**{"name": "Calibri", "size": 11} | font), alignment=alignment, number_format=number_format
        )
        self._book.add_named_style(style)

    def cell(self, sheet: Any, value: Any, style: str = "") -> Any:
        is_text = isinstance(value, str)
        if not style and not is_text:
            return value
        cell = self._new_cell(sheet, _CONTROL.sub(" ", value) if is_text else value)
        if is_text:
            cell.data_type = "s"
        if style:
            cell.style = style
        return cell

    def add_page(self, name: str, rows: list[list[tuple[Any, str]]], widths: tuple[int, int]) -> None:
        """A sheet to be read or printed. Each cell has its style. `widths` are the first column's and the others'."""
        sheet = self.sheet(name)
        sheet.column_dimensions["A"].width, sheet.sheet_format.defaultColWidth = widths
        sheet.sheet_view.showGridLines, sheet.freeze_panes = False, "B1"
        sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
        sheet.sheet_properties.pageSetUpPr.fitToPage = True
        for number, row in enumerate(rows, start=1):
            # Not every program fits a row to its wrapped text.
            texts = [(value, widths[place > 0]) for place, (value, _) in enumerate(row) if isinstance(value, str)]
            lines = max((len(textwrap.wrap(text, int(0.85 * width))) for text, width in texts), default=1)
            sheet.row_dimensions[number].height = min(15 * max(lines, 1), 400)
            sheet.append([None if value == "" else self.cell(sheet, value, style) for value, style in row])

    def to_bytes(self) -> bytes:
        from openpyxl.writer.excel import ExcelWriter

        self._book.properties.created = self._book.properties.modified = datetime(2000, 1, 1)
        content = io.BytesIO()
        ExcelWriter(self._book, zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED)).save()
        return content.getvalue()
