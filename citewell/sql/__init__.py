"""SQL over sheets, documents' tables and registered databases."""
