"""Spreadsheets as people save them: CSV, TSV, whitespace tables and workbooks."""
