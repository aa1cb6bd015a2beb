"""A worker on every core decodes large photos to make thumbnails, so more workers cannot help.

The fix shrinks the photos once, before training.
"""

import io

import numpy as np
import rig
import torch
from PIL import Image

THUMBNAIL = (32, 32)
# So that the workers fall behind on a machine of any size.
BATCH_SIZE = 4 * rig.CORES


def make_jpeg(size):
    encoded = io.BytesIO()
    Image.effect_noise((400, 300), 50).resize(size).convert("RGB").save(encoded, "JPEG", quality=92)
    return encoded.getvalue()


class Thumbnails(torch.utils.data.Dataset):
    def __init__(self, jpeg, length):
        self.jpeg, self.length = jpeg, length

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        photo = Image.open(io.BytesIO(self.jpeg)).resize(THUMBNAIL, Image.NEAREST)
        return np.asarray(photo, dtype=np.float32).ravel() / 255


def main():
    args = rig.options(__doc__, steps=max(55, 8 * rig.CORES))
    dataset = Thumbnails(
        make_jpeg(THUMBNAIL if args.fix else (2000, 1500)), args.steps * BATCH_SIZE
    )
    loader = torch.utils.data.DataLoader(dataset, BATCH_SIZE, num_workers=rig.CORES)
    critic = torch.nn.Linear(32 * 32 * 3, 1).cuda()
    optimizer = torch.optim.Adam(critic.parameters())
    watch = rig.Stopwatch()
    for photos in loader:  # planted
        photos = photos.cuda()
        torch.cuda._sleep(15_000_000)
        optimizer.zero_grad()
        critic(photos).mean().backward()
        optimizer.step()
        watch.lap()
    watch.report()


if __name__ == "__main__":
    main()
