"""Trains a language model with Transformers' Trainer, and saves often."""

import numpy as np
import torch
from trainer_laps import Laps
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

tokens = torch.from_numpy(np.fromfile("data/text.txt", np.uint8).astype(np.int64))
examples = [{"input_ids": row, "labels": row} for row in tokens.view(-1, 100)]

config = GPT2Config(
    vocab_size=8192,
    n_positions=128,
    n_embd=384,
    n_layer=3,
    n_head=6,
    bos_token_id=0,
    eos_token_id=0,
)
args = TrainingArguments(
    output_dir="output",
    max_steps=120,
    per_device_train_batch_size=8,
    logging_steps=20,
    eval_strategy="steps",
    eval_steps=60,
    save_steps=5,
    save_total_limit=2,
    report_to="none",
)
trainer = Trainer(
    model=GPT2LMHeadModel(config),
    args=args,
    train_dataset=examples[64:],
    eval_dataset=examples[:64],
    callbacks=[Laps()],
)
trainer.train()
