"""Pretrained encoders: from a column of text or images to vectors. They learn nothing from a data set."""
