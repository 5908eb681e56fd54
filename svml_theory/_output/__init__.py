"""Results out: files written whole or not at all."""

from ._write import WORKBOOKS, Number, check_targets, csv_bytes, figure_bytes, json_text, write_all

__all__ = ["WORKBOOKS", "Number", "check_targets", "csv_bytes", "figure_bytes", "json_text", "write_all"]
