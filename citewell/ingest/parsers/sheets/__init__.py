"""What the spreadsheet formats share: cells -> regions -> tables and notes -> blocks and typed tables."""
