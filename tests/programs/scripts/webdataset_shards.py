"""Trains a ResNet on photos that stream from tar files."""

import stopwatch
import torch
import torch.nn.functional as F
import webdataset as wds
from torchvision import models, transforms

epochs = 3

augment = transforms.Compose(
    [transforms.RandomResizedCrop(160), transforms.ToTensor(), transforms.Normalize(0.5, 0.25)]
)
resize = transforms.Compose(
    [transforms.Resize((160, 160)), transforms.ToTensor(), transforms.Normalize(0.5, 0.25)]
)
train_set = wds.WebDataset("data/shards/train-{0..3}.tar", shardshuffle=4).shuffle(100)
train_set = train_set.decode("pil").to_tuple("jpg", "cls").map_tuple(augment, int).batched(16)
val_set = wds.WebDataset("data/shards/val-{0..1}.tar", shardshuffle=False, empty_check=False)
val_set = val_set.decode("pil").to_tuple("jpg", "cls").map_tuple(resize, int).batched(16)
train_loader = wds.WebLoader(train_set, batch_size=None)
val_loader = wds.WebLoader(val_set, batch_size=None)

model = models.resnet18(num_classes=4).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)

for epoch in range(epochs):
    model.train()
    for images, labels in train_loader:
        loss = F.cross_entropy(model(images.cuda()), labels.cuda())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        stopwatch.lap("training", len(images))

    model.eval()
    correct = 0
    with torch.no_grad():
        for images, labels in val_loader:
            correct += (model(images.cuda()).argmax(1) == labels.cuda()).sum().item()
    print(f"epoch {epoch}: loss {loss.item():.3f}, {correct} correct")
    stopwatch.lap("evaluation")
    torch.save(model.state_dict(), "last.pt")
    stopwatch.lap("checkpoint")
