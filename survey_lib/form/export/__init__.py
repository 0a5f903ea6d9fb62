"""The form's files, with a module for each platform."""

from survey_lib.form.export.content import described, files, page, table, texts

__all__ = ["described", "files", "page", "table", "texts"]
