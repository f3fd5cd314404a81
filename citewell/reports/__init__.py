"""Reports: their templates, the run that makes one, and who may have it."""
