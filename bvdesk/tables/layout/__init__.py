"""Finds the data among the rows of a text file or a sheet: below titles and headers, above summaries."""
