"""Applies a finding's fix to a program's text, as a user who follows it to the letter would."""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

LOADERS = ("DataLoader", "WebLoader", "create_loader")
# The calls that take a setting which the program does not yet name.
HOMES = {
    r"num_workers|persistent_workers|prefetch_factor|pin_memory": LOADERS,
    r"dataloader_\w+|per_device_\w+|\w+_steps|optim|torch_compile\w*": ("TrainingArguments",),
    r"val_check_interval|check_val_every_n_epoch|log_every_n_steps": ("Trainer",),
    r"fused|foreach": ("SGD", "Adam", "AdamW"),
    r"set_to_none": ("zero_grad",),
    r"cache_implementation": ("generate",),
}


class CannotApply(Exception):
    """The fix does not fit the program."""


class Rewrite(NamedTuple):
    """A fix that changes code. It counts only if the printed fix has the `words`."""

    words: str
    replacements: dict[str, str]


class Place(NamedTuple):
    statement: ast.stmt
    value: ast.expr | None
    call: ast.Call | None = None


def describe(setting):
    change = f"={setting['value']}" if setting["value"] else f" x{setting['factor']}"
    return setting["name"] + change


def new_value(setting, present):
    """`present` is what the program gives, or None if it leaves the setting alone."""
    name = setting["name"]
    if present is not None and setting["present"] not in (None, present):
        raise CannotApply(f"{name} is {present}, not {setting['present']}")
    if setting["value"]:
        if setting["value"] == present:
            raise CannotApply(f"{name} is {present} already")
        return setting["value"]
    if not (present or "").isdigit():
        raise CannotApply(f"{name} has no value to multiply")
    return str(int(present) * setting["factor"])


def called_name(call):
    return getattr(call.func, "attr", None) or getattr(call.func, "id", None)


def assigned_name(statement):
    return getattr(statement.targets[0], "id", "") if isinstance(statement, ast.Assign) else ""


def find_places(tree, name):
    homes = next((calls for names, calls in HOMES.items() if re.fullmatch(names, name)), ())
    for statement in ast.walk(tree):
        if not isinstance(statement, (ast.Assign, ast.Expr, ast.Return)):
            continue
        if assigned_name(statement) == name:
            yield Place(statement, statement.value)
        for call in (node for node in ast.walk(statement) if isinstance(node, ast.Call)):
            given = [keyword.value for keyword in call.keywords if keyword.arg == name]
            if given or called_name(call) in homes:
                yield Place(statement, given[0] if given else None, call)


def choose_place(tree, setting):
    places = list(find_places(tree, setting["name"]))
    if len(places) > 1:
        wanted = setting["phase"] == "evaluation"
        places = [p for p in places if assigned_name(p.statement).startswith("val") == wanted]
    if len(places) != 1:
        raise CannotApply(f"{setting['name']} could go in {len(places)} places")
    return places[0]


def offset(source, line, column):
    return sum(map(len, source.splitlines(keepends=True)[: line - 1])) + column


def set_in_python(source, setting):
    _, value, call = choose_place(ast.parse(source), setting)
    if value:
        start = offset(source, value.lineno, value.col_offset)
        end = offset(source, value.end_lineno, value.end_col_offset)
        return source[:start] + new_value(setting, source[start:end]) + source[end:]
    end = offset(source, call.end_lineno, call.end_col_offset) - 1
    comma = "" if source[:end].rstrip().endswith(("(", ",")) else ", "
    return f"{source[:end]}{comma}{setting['name']}={new_value(setting, None)}{source[end:]}"


def set_in_command(source, setting):
    given = re.search(rf"(?<= {re.escape(setting['name'])}=)\S+", source)
    if not given:
        return f"{source.rstrip()} {setting['name']}={new_value(setting, None)}\n"
    return source[: given.start()] + new_value(setting, given[0]) + source[given.end() :]


def rewrite_code(source, rewrite, fix):
    if rewrite.words not in fix:
        raise CannotApply(f'the fix does not say "{rewrite.words}"')
    for old, new in rewrite.replacements.items():
        if old not in source:
            raise CannotApply(f'the program has no "{old}"')
        source = source.replace(old, new)
    return source


def apply_fix(source, finding, rewrites):
    """Returns the new text and its environment variables. `rewrites` are by the finding's id."""
    rewrite = rewrites.get(finding["id"])
    if not finding["settings"]:
        if not rewrite:
            raise CannotApply(f"it names no setting, and has no rewrite: {finding['fix']}")
        return rewrite_code(source, rewrite, finding["fix"]), {}
    variables = {}
    for setting in finding["settings"]:
        if not all(word in finding["fix"] for word in (setting["name"], setting["value"] or "")):
            raise CannotApply(f"the printed fix lacks {describe(setting)}")
        if setting["name"].isupper():
            variables[setting["name"]] = new_value(setting, None)
        elif source.startswith("#!/bin/sh"):
            source = set_in_command(source, setting)
        else:
            source = set_in_python(source, setting)
    return source, variables
