"""The stopwatch as a callback for Transformers' Trainer."""

import stopwatch
from transformers import TrainerCallback, TrainingArguments


class Laps(TrainerCallback):
    def on_step_end(self, args: TrainingArguments, *_: object, **__: object) -> None:
        stopwatch.lap("training", args.train_batch_size * args.gradient_accumulation_steps)

    def on_evaluate(self, *_: object, **__: object) -> None:
        stopwatch.lap("evaluation")

    def on_save(self, *_: object, **__: object) -> None:
        stopwatch.lap("checkpoint")
