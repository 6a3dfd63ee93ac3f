"""The three kinds of results, `Analysis`, `LargeAnalysis` and `Labelling`, and their folder.

The first two each hold a `Results`, which makes their tables, pages and files.

A column of topics.csv is added in `report_tables`, one of documents.csv in
`assignment.document_table`, and a line of the methods record in `methods`.
"""
