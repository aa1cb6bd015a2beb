"""Trains a text classifier with Transformers' Trainer, and evaluates often."""

import numpy as np
import torch
from trainer_laps import Laps
from transformers import BertConfig, BertForSequenceClassification, Trainer, TrainingArguments

tokens = torch.from_numpy(np.fromfile("data/text.txt", np.uint8).astype(np.int64))
examples = [{"input_ids": row, "labels": int(row[0]) % 2} for row in tokens.view(-1, 50)]

config = BertConfig(
    vocab_size=256,
    hidden_size=128,
    intermediate_size=512,
    num_hidden_layers=3,
    num_attention_heads=4,
)
args = TrainingArguments(
    output_dir="output",
    max_steps=120,
    per_device_train_batch_size=16,
    per_device_eval_batch_size=16,
    gradient_accumulation_steps=2,
    logging_steps=20,
    eval_strategy="steps",
    eval_steps=10,
    save_steps=60,
    report_to="none",
)
trainer = Trainer(
    model=BertForSequenceClassification(config),
    args=args,
    train_dataset=examples[960:],
    eval_dataset=examples[:960],
    callbacks=[Laps()],
)
trainer.train()
