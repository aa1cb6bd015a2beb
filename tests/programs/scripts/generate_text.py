"""Continues a list of prompts with a language model."""

import json

import numpy as np
import stopwatch
import torch
from transformers import GPT2Config, GPT2LMHeadModel

batch_size = 2

prompts = torch.from_numpy(np.fromfile("data/text.txt", np.uint8, 64 * 16).astype(np.int64))
config = GPT2Config(
    vocab_size=256, n_embd=256, n_layer=4, n_head=4, bos_token_id=0, eos_token_id=255
)
model = GPT2LMHeadModel(config).cuda().eval()

with open("completions.jsonl", "w") as completions:
    for batch in prompts.view(64, 16).split(batch_size):
        input_ids = batch.cuda()
        mask = torch.ones_like(input_ids)
        output = model.generate(input_ids, attention_mask=mask, max_new_tokens=32, pad_token_id=0)
        for row in output[:, 16:].tolist():
            completions.write(json.dumps(row) + "\n")
        stopwatch.lap("generation", output[:, 16:].numel())
