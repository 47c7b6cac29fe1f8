"""What runs leave on disk, in every version of each format. Nothing here knows of reports."""
