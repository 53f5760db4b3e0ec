"""Rows in and out: tables, traces, score files, and the records of a folder of results."""
