"""A Transformers trainer whose collator tokenizes whole documents in the training thread."""

import random
import re
import tempfile
import zlib

import rig
import torch
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainerCallback, TrainingArguments

VOCABULARY, CONTEXT, BATCH_SIZE = 512, 32, 8
WORD = re.compile(rb"\w+|[^\w\s]")


def tokenize(document):
    return [zlib.crc32(word) % VOCABULARY for word in WORD.findall(document)]  # planted


def collate(documents):
    ids = torch.tensor([tokenize(document)[:CONTEXT] for document in documents])
    return {"input_ids": ids, "labels": ids}


class Timing(TrainerCallback):
    def __init__(self):
        self.watch = rig.Stopwatch()

    def on_step_end(self, *_, **__):
        self.watch.lap()

    def on_train_end(self, *_, **__):
        self.watch.report()


def main(args, folder):
    document = " ".join(f"w{random.randrange(9999)}," for _ in range(12_000)).encode()
    config = GPT2Config(
        vocab_size=VOCABULARY,
        n_positions=CONTEXT,
        n_embd=64,
        n_layer=1,
        n_head=2,
        bos_token_id=0,
        eos_token_id=0,
        use_cache=False,
    )
    model = GPT2LMHeadModel(config)
    model.lm_head.register_forward_pre_hook(lambda *_: torch.cuda._sleep(40_000_000))
    settings = TrainingArguments(
        folder,
        max_steps=args.steps,
        per_device_train_batch_size=BATCH_SIZE,
        dataloader_num_workers=args.workers,
        remove_unused_columns=False,
        save_strategy="no",
        report_to="none",
    )
    corpus = [document] * (args.steps * BATCH_SIZE)
    Trainer(model, settings, collate, corpus, callbacks=[Timing()]).train()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as output:
        main(rig.options_with_workers(__doc__, steps=40, planted=0, fixed=2), output)
