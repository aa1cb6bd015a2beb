"""Trains one of timm's models with its loader, RandAugment and a moving average."""

import stopwatch
import timm
import torch
from timm.data import create_dataset, create_loader
from timm.loss import LabelSmoothingCrossEntropy
from timm.optim import create_optimizer_v2
from timm.utils import ModelEmaV3, accuracy

epochs = 3

train_loader = create_loader(
    create_dataset("", "data/photos", split="train"),
    input_size=(3, 160, 160),
    batch_size=16,
    is_training=True,
    auto_augment="rand-m9-mstd0.5",
    num_workers=1,
)
val_loader = create_loader(
    create_dataset("", "data/photos", split="val"),
    input_size=(3, 160, 160),
    batch_size=16,
    num_workers=1,
)

model = timm.create_model("resnet10t", num_classes=4).cuda()
average = ModelEmaV3(model)
optimizer = create_optimizer_v2(model, "sgd", lr=0.05)
criterion = LabelSmoothingCrossEntropy()

for epoch in range(epochs):
    model.train()
    for images, labels in train_loader:
        loss = criterion(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        average.update(model)
        stopwatch.lap("training", len(images))

    with torch.no_grad():
        scores = [accuracy(average(images), labels)[0].item() for images, labels in val_loader]
    print(f"epoch {epoch}: loss {loss.item():.3f}, accuracy {sum(scores) / len(scores):.1f}")
    stopwatch.lap("evaluation")
    torch.save(average.module.state_dict(), "last.pt")
    stopwatch.lap("checkpoint")
