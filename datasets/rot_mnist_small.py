"""Rot-MNIST for the smaller network of the CTOT paper's appendix: two convolutions, and no batch norm or dropout."""

from dataclasses import replace

from tdgbench import Backbone

from . import rot_mnist

ROT_MNIST_SMALL = replace(
    rot_mnist.ROT_MNIST,
    name="rot-mnist-small",
    label="Rot-MNIST, small network",
    task=replace(rot_mnist.ROT_MNIST.task, backbone=Backbone((128,), channels=(16, 32), head_hidden=(256,))),
    order=14,
    standard=False,
)
