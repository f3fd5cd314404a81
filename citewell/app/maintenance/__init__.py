"""Looking after an installation: backups, and finding what is wrong with it."""
