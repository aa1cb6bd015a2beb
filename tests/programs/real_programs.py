"""The programs in scripts/, and how to run them."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from applying import Rewrite

SCRIPTS = Path(__file__).resolve().parent / "scripts"


@dataclass(frozen=True)
class Program:
    script: str
    library: str
    kernel_us: int = 30
    rewrites: dict[str, Rewrite] = field(default_factory=dict)
    # Why two cores or the simulator cannot show the true gain. The hardware checks run these.
    limit: str | None = None

    @property
    def name(self):
        return Path(self.script).stem

    @property
    def source(self):
        return (SCRIPTS / self.script).read_text()


CONVERT_ONCE = Rewrite(
    "convert the pandas frame to NumPy once",
    {"self.frame = frame": "self.frame = frame.to_numpy()", ".iloc[index].to_numpy()": "[index]"},
)
FIXED_KERNELS = "Simulated kernels do not grow with the batch."

PROGRAMS = {
    program.name: program
    for program in (
        Program("char_gpt.py", "torch"),
        Program("deep_mlp.py", "torch", kernel_us=5),
        Program("image_folder.py", "torchvision"),
        Program("pandas_table.py", "pandas", rewrites={"avoidable_work": CONVERT_ONCE}),
        Program("trainer_evaluates.py", "transformers", limit=FIXED_KERNELS),
        Program("trainer_saves.py", "transformers"),
        Program("generate_text.py", "transformers", kernel_us=5, limit=FIXED_KERNELS),
        Program("lightning_validates.py", "lightning", limit=FIXED_KERNELS),
        Program("accelerate_saves.py", "accelerate"),
        Program("timm_augments.py", "timm"),
        Program("yolo_classify.sh", "ultralytics"),
        Program("sb3_ppo.py", "stable_baselines3", kernel_us=5),
        Program("webdataset_shards.py", "webdataset"),
    )
}
