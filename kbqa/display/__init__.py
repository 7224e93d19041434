"""A result for people to look at: as a table, a chart or a spreadsheet."""
