"""Results out: files written whole or not at all."""

from ._write import check_targets, csv_bytes, json_text, write_all

__all__ = ["check_targets", "csv_bytes", "json_text", "write_all"]
