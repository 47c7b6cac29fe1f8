"""What a report says of a table of scores, one topic a file."""
