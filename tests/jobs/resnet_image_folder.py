"""A torchvision ResNet on a folder of JPEGs, which the training thread decodes itself."""

import os
import tempfile

import rig
import torch
from PIL import Image
from torch.utils.data import DataLoader, RandomSampler
from torchvision import datasets, models, transforms

BATCH_SIZE = 16


def write_photos(root):
    for label in ("cat", "dog", "owl", "fox"):
        os.mkdir(os.path.join(root, label))
        for index in range(8):
            bands = [Image.effect_noise((160, 120), 60) for _ in "RGB"]
            photo = Image.merge("RGB", bands).resize((640, 480))
            photo.save(os.path.join(root, label, f"{index}.jpg"), quality=90)


def train_one_epoch(model, criterion, optimizer, loader, watch):
    model.train()
    running_loss = 0.0
    for images, target in loader:  # planted
        images = images.to("cuda", non_blocking=True)
        target = target.to("cuda", non_blocking=True)
        torch.cuda._sleep(40_000_000)
        loss = criterion(model(images), target)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        running_loss += loss.item()
        watch.lap()
    return running_loss / len(loader)


def main(args, root):
    write_photos(root)
    augment = transforms.Compose(
        [
            transforms.RandomResizedCrop(96),
            transforms.RandomHorizontalFlip(),
            transforms.ToTensor(),
            transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
        ]
    )
    photos = datasets.ImageFolder(root, augment)
    sampler = RandomSampler(photos, replacement=True, num_samples=args.steps * BATCH_SIZE)
    loader = DataLoader(photos, BATCH_SIZE, sampler=sampler, num_workers=args.workers)

    model = models.resnet18(num_classes=len(photos.classes)).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    watch = rig.Stopwatch()
    print("loss", train_one_epoch(model, torch.nn.CrossEntropyLoss(), optimizer, loader, watch))
    watch.report()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(rig.options_with_workers(__doc__, steps=35, planted=0, fixed=2), folder)
