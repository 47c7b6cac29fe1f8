"""The plots that several sections share."""
