"""Trains a ResNet on a folder of photos."""

import stopwatch
import torch
import torch.nn.functional as F
from torch.utils.data import DataLoader
from torchvision import datasets, models, transforms

epochs = 3

normalize = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
train_transform = transforms.Compose(
    [
        transforms.RandomResizedCrop(160),
        transforms.RandomHorizontalFlip(),
        transforms.ToTensor(),
        normalize,
    ]
)
val_transform = transforms.Compose(
    [transforms.Resize(176), transforms.CenterCrop(160), transforms.ToTensor(), normalize]
)
train_set = datasets.ImageFolder("data/photos/train", train_transform)
val_set = datasets.ImageFolder("data/photos/val", val_transform)
train_loader = DataLoader(train_set, batch_size=16, shuffle=True, num_workers=0)
val_loader = DataLoader(val_set, batch_size=16, num_workers=0)

model = models.resnet18(num_classes=len(train_set.classes)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)


def train() -> float:
    model.train()
    total = 0.0
    for images, labels in train_loader:
        loss = F.cross_entropy(model(images.cuda()), labels.cuda())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        total += loss.item()
        stopwatch.lap("training", len(images))
    return total / len(train_loader)


@torch.no_grad()
def validate() -> float:
    model.eval()
    correct = 0
    for images, labels in val_loader:
        correct += (model(images.cuda()).argmax(1) == labels.cuda()).sum().item()
    return correct / len(val_set)


for epoch in range(epochs):
    loss = train()
    accuracy = validate()
    stopwatch.lap("evaluation")
    print(f"epoch {epoch}: loss {loss:.3f}, accuracy {accuracy:.1%}")
    torch.save(model.state_dict(), "last.pt")
    stopwatch.lap("checkpoint")
