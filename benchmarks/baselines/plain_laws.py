"""An exercise's laws as plain pytest + Hypothesis tests: no worker, no stored cases.

The environment names the exercise and the submission. Each law gets as many generated examples
as it has stored cases, less its explicit examples, which run too.
"""

import copy
import os
import pickle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import propgrade
from propgrade.course.exercise import Exercise


def watch(function, /, *args, **kwargs):
    own = copy.deepcopy((args, kwargs))
    value = function(*own[0], **own[1])
    changed = any(not same(*pair) for pair in zip(own[0], args, strict=True))
    arrays = [each for each in own[0] if isinstance(each, np.ndarray)]
    aliased = isinstance(value, np.ndarray) and any(np.shares_memory(value, a) for a in arrays)
    return SimpleNamespace(
        value=value, changed=changed, aliased=aliased, args=own[0], kwargs=own[1]
    )


def same(one, other):
    return one.tobytes() == other.tobytes() if isinstance(one, np.ndarray) else one == other


vars(propgrade).update(watch=watch, read=getattr, raises=lambda kind, **_: pytest.raises(kind))

root, name, plan = pickle.loads(Path(os.environ["PLAIN_PLAN"]).read_bytes())
exercise = Exercise(root, name)
names = {"__name__": "builtins"}
exec(exercise.provided, names)
exec(Path(os.environ["PLAIN_SUBMISSION"]).read_bytes(), names)
student, model = SimpleNamespace(**names), exercise.module("solution")


def as_test(check, examples, count):
    roles = {"student": student, "model": model} if check.uses_model else {"student": student}

    def law(inputs):
        check.function(**roles, **inputs)

    if not check.strategies:
        return lambda: [law(inputs) for inputs in examples] and None
    test = given(st.fixed_dictionaries(check.strategies))(law)
    for inputs in examples:
        test = example(inputs)(test)
    return settings(
        max_examples=count, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )(test)


for each in exercise.checks:
    if each.name in plan:
        globals()[f"test_{each.name}"] = as_test(each, *plan[each.name])
