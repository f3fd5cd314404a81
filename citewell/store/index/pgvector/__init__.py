"""The index in PostgreSQL.

A write stores rows of terms and of pgvector's vectors. PostgreSQL is too slow to rank a million rows, so builds are
then packed into segments (`packing.py`), which a search ranks in numpy (`search.py`).
"""
