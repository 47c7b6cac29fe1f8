"""Rot-MNIST: five sets of 1,000 digits, each turned 15 degrees further (LeCun et al., 1998; Nasery et al., 2021)."""

import gzip
from pathlib import Path

import numpy as np

from tdgbench import Backbone, DataFile, Domain, Recipe, Task

from ._frames import class_column, pixel_columns

MIRRORS = ("https://ossci-datasets.s3.amazonaws.com/mnist", "https://storage.googleapis.com/cvdf-datasets/mnist")
CHECKSUMS = {
    "train-images-idx3-ubyte.gz": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
    "train-labels-idx1-ubyte.gz": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
}
NETWORK = Backbone((128,), channels=(16, 32, 64), dropout=0.2, batch_norm=True)


def build(image_file: Path, label_file: Path) -> list[Domain]:
    from scipy.ndimage import rotate

    images = np.frombuffer(gzip.decompress(image_file.read_bytes()), np.uint8, offset=16).reshape(-1, 1, 28, 28)
    labels = np.frombuffer(gzip.decompress(label_file.read_bytes()), np.uint8, offset=8)
    shuffled = np.random.RandomState(2701).permutation(len(labels))
    domains = []
    for k, rows in enumerate(shuffled[:5000].reshape(5, 1000)):
        turned = rotate(images[rows], 15 * k, axes=(3, 2), reshape=False, order=0, mode="grid-constant")
        domains.append(Domain(turned.astype(np.float32) / 255, labels[rows].astype(np.int64), float(k)))
    return domains


ROT_MNIST = Recipe(
    name="rot-mnist",
    label="Rot-MNIST",
    task=Task("classification", (1, 28, 28), tuple(range(10)), NETWORK),
    domain_count=5,
    build=build,
    files=tuple(
        DataFile(f"mnist/{name}", sha256, tuple(f"{mirror}/{name}" for mirror in MIRRORS))
        for name, sha256 in CHECKSUMS.items()
    ),
    columns=(*pixel_columns(28), class_column("digit")),
    scaling="none",
    order=2,
    standard=True,
)
