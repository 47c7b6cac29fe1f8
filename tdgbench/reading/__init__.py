"""From a file or a frame to typed columns, with notes on how they were read. It knows no period and no target."""
