"""Generates the programs' data in the folder that the one argument names."""

import string
import sys
import tarfile
from pathlib import Path

import numpy as np
from PIL import Image

CLASSES = 4
RANDOM = np.random.default_rng(0)


def photos(folder: Path, count: int) -> None:
    """Enlarged noise, which costs about as much to decode as a photograph."""
    for index in range(count):
        path = folder / str(index % CLASSES) / f"{index:04}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        noise = RANDOM.integers(0, 256, (94, 125, 3), np.uint8)
        Image.fromarray(noise).resize((500, 375)).save(path, quality=90)


def shards(source: Path, folder: Path, count: int) -> None:
    folder.mkdir(exist_ok=True)
    paths = sorted(source.glob("*/*.jpg"))
    label = folder / "label"
    for shard in range(count):
        with tarfile.open(folder / f"{source.name}-{shard}.tar", "w") as archive:
            for path in paths[shard::count]:
                label.write_text(path.parent.name)
                archive.add(path, path.name)
                archive.add(label, f"{path.stem}.cls")
    label.unlink()


def main(folder: Path) -> None:
    for split, count, shard_count in (("train", 512, 4), ("val", 64, 2)):
        photos(folder / "photos" / split, count)
        shards(folder / "photos" / split, folder / "shards", shard_count)
    table = np.column_stack([RANDOM.random((8000, 32)), RANDOM.integers(0, CLASSES, 8000)])
    header = ",".join([*(f"feature_{index}" for index in range(32)), "label"])
    np.savetxt(folder / "table.csv", table, ["%.4f"] * 32 + ["%d"], ",", header=header, comments="")
    letters = RANDOM.choice(list(string.ascii_letters + " \n"), 200_000)
    (folder / "text.txt").write_text("".join(letters))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
