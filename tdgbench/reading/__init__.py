"""Reading a file or a frame as typed columns, with notes on how they were read. This layer knows no periods."""
