"""Excel workbooks in which users' text is never run as a formula."""

import io
import re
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

    def to_bytes(self) -> bytes:
        from openpyxl.writer.excel import ExcelWriter

        self._book.properties.created = self._book.properties.modified = datetime(2000, 1, 1)
        content = io.BytesIO()
        ExcelWriter(self._book, zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED)).save()
        return content.getvalue()
