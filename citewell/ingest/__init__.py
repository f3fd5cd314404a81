"""From a file to a live build: parsing, chunking, embedding and versions."""
