"""The real programs' first fixes, with real kernels."""

import importlib.util
import subprocess
import sys
from functools import partial

from first_fix import FASTER, WORST_ERROR, Bench, Outcome, try_first_fix
from real_programs import PROGRAMS
from schedule import Skipped, Unsettled
from trial import clean_environment


class HardwareBench(Bench):
    python = sys.executable

    def launch(self, command, folder, **variables):
        environment = {**clean_environment(), **{k: str(v) for k, v in variables.items()}}
        with open(folder / "output.txt", "w") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            status = subprocess.call(
                list(map(str, command)), cwd=folder, env=environment, **streams
            )
        assert status == 0, f"the program ended with status {status}"


def first_fix(program, trial):
    for module in ("PIL", program.library):
        if not importlib.util.find_spec(module):
            raise Skipped(f"{module} is not installed")
    outcome = Outcome()
    try:
        try_first_fix(HardwareBench(trial.folder, trial.binaries / "gpuwhy"), program, 1, outcome)
    finally:
        trial.note(finding=outcome.finding, before=outcome.before, after=outcome.after)
    assert outcome.predicted, f"{outcome.finding['id']} has no prediction"
    gains = f"predicted {outcome.predicted:.2f}x, measured {outcome.measured:.2f}x"
    answer = f"{outcome.finding['id']} at {outcome.line}: {gains}"
    if program.limit and trial.machine["gpus"][0]["name"].startswith("Simulated"):
        raise Unsettled(f"{answer}. {program.limit}")
    assert outcome.measured >= FASTER and abs(outcome.error) <= WORST_ERROR, answer
    return answer


def all_programs():
    """Each one's name and check, beginning with those whose gain the simulator cannot show."""
    ordered = sorted(PROGRAMS.values(), key=lambda each: not each.limit)
    return [(each.name, partial(first_fix, each)) for each in ordered]
