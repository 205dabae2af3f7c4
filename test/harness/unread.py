"""What a routine does not read, its derivative must not either.

Those are the inputs that a weight of zero scales, and all inputs where the output is empty.
"""

import os
import resource

from harness.units import subsets

NULL, UNMAPPED = (None, None), (1 << 12, 1 << 13)


def is_ignored(trial, unread, addresses):
    """Whether the library itself bears the absence of these operands. Some of its kernels do not."""
    child = os.fork()
    if child == 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.close(2)
        trial.call("plain", trial.x, trial.v, absent=[(k, *addresses) for k in unread])
        os._exit(0)
    return os.waitpid(child, 0)[1] == 0


def compare(trial, unread, addresses, active, spared=None):
    """The shadows must be those that readable operands give. That of the operand `spared` has no tangent
    going in, and its gradient does not exist."""
    if not is_ignored(trial, unread, addresses):
        return
    for mode, seed in (("fwddiff", trial.v), ("autodiff", trial.w)):
        name = f"{mode}_spoiling_{active}"
        given = [[0] * len(reals) if k == spared else reals for k, reals in enumerate(seed)]
        want = trial.call(name, trial.x, given)[1]
        got = trial.call(name, trial.x, given, absent=[(k, *addresses) for k in unread])[1]
        for k, operand in enumerate(trial.routine.operands):
            if k not in unread and k != spared:
                trial.expect(f"{name} with inputs at {addresses}: the shadow of {operand.name}", got[k], want[k], 0)


def check_unread(trial):
    routine, operands, every = trial.routine, trial.routine.operands, subsets(trial.routine)[0]
    inputs = [k for k, a in enumerate(operands) if a.role == "array" and not routine.is_written(a)]
    outputs = [getattr(trial.case, a.name) for a in routine.with_role("scalar", "array") if a.writes]
    if outputs and not any(each.after.rows * each.after.cols for each in outputs):
        compare(trial, inputs, UNMAPPED, every)
    for k, weight in enumerate(operands):
        unread = [i for i in inputs if operands[i].weight == weight.name]
        if unread and not any(trial.x[k]):
            compare(trial, unread, UNMAPPED, every ^ 1 << k)
            compare(trial, unread, NULL, every, spared=k)
