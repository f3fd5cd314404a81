"""What the spreadsheet readers share: a `grid` of cells goes through `table_detection` and then `extraction`."""
