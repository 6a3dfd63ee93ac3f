"""Reading the input's other columns as people write them: dates, numbers, scales and groups."""
