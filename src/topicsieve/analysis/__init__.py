"""The three kinds of results, `Analysis`, `LargeAnalysis` and `Labelling`, and their folder.

A column of topics.csv is added in `findings`, one of documents.csv in `assignment.document_table`,
and a line of the methods record in `methods`. The report's templates get every column of a topic.
"""
