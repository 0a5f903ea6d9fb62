"""Writing files safely: never half-written, never over somebody's work, never as a spreadsheet formula."""

from survey_lib.outputs.command_line import command_line
from survey_lib.outputs.earlier_form import keeping_earlier_form
from survey_lib.outputs.folder import Folder
from survey_lib.outputs.spreadsheet import csv_bytes

__all__ = ["Folder", "command_line", "csv_bytes", "keeping_earlier_form"]
