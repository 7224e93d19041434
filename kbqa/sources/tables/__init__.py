"""Tables: CSV, workbooks and JSON records become rows, which `build` adds to a graph."""
