"""Optimizes random functions for tiny caches, so that small sizes cross many tiles, and compares
their results bit for bit. The steps that --explain prints must replay to the same order of
statements, and to the same results."""

import re
import shlex
from collections import Counter

from tests.harness import SANITIZED_OPENMP, loopwright, run, step_options
from tests.oracle import options as command_line
from tests.oracle.driver import threaded_mismatches
from tests.oracle.function_generator import random_functions
from tests.oracle.plan_order import difference, read_plans
from tests.oracle.shape_generator import shaped_functions

STRATEGIES = ["wavefront", "register-tile", "unroll-jam", "split", "vectorize"]
STAGES = "--show-stage=model,plan"


def generated_part(function, text):
    return text[:text.index(function.prototype)]


def order_difference(planned, replay):
    return difference(read_plans(planned.stderr), read_plans(replay.stderr))


def notices_a_lost_step(planned, path, steps, machine):
    """Whether the orders differ if the steps stop short of their tiles. None if it cannot tell."""
    fewer = [re.sub(r"; tile\(.*", "", each) for each in steps]
    if fewer == steps or not any(re.search(r"; tile\([^;]*,", each) for each in steps):
        return None
    replay = loopwright("transform", path, *step_options(fewer), STAGES, *machine, status=None)
    return bool(order_difference(planned, replay)) if replay.returncode == 0 else None


def check(options, directory):
    generators = command_line.generators(options)
    functions = random_functions(generators[::3]) + shaped_functions(
        [each for at, each in enumerate(generators) if at % 3])
    optimized, replayed, used, can_fail = {}, {}, Counter(), False
    for function in functions:
        path = directory / f"{function.name}.c"
        path.write_text(function.text)
        machine = [f"--vector-bytes={function.rng.choice([16, 32, 64])}",
                   f"--cache-kib={function.rng.choice(['1,2', '1,8', '2,16'])}"]
        result = loopwright("optimize", path, "--always", "--explain", STAGES, *machine,
                            status=None)
        steps = re.findall(r"to replay: transform --step '(.*)'", result.stderr)
        if result.returncode != 0 or not steps or "left as it is" in result.stderr:
            yield f"{shlex.join(result.args)}\n{function.text}{result.stderr[-1500:]}"
            continue
        optimized[function] = result
        used.update(name for name in STRATEGIES if any(f"{name}(" in each for each in steps))
        result = loopwright("transform", path, *step_options(steps), STAGES, *machine, status=None)
        if result.returncode != 0:
            yield f"{shlex.join(result.args)}\n{function.text}{result.stderr[-1500:]}"
            continue
        replayed[function] = result
        if how := order_difference(optimized[function], result):
            yield f"{shlex.join(result.args)} is not the plan's order: {how}\n{function.text}"
        can_fail = can_fail or notices_a_lost_step(optimized[function], path, steps, machine)
    print(", ".join(f"{used[name]} with {name}" for name in STRATEGIES))
    if options.count >= 30 and not all(used[name] for name in STRATEGIES):
        yield "some strategy was never chosen"
    if options.count >= 30 and not can_fail:
        yield "the comparison of orders never noticed a lost step"

    strict = directory / "generated.c"
    strict.write_text("".join(generated_part(each, optimized[each].stdout) for each in optimized))
    for compiler in ("gcc", "clang-19"):
        result = run([compiler, "-fsyntax-only", "-Wall", "-Wextra", "-Wno-unused-function",
                      "-pedantic", strict], status=None)
        if result.stderr:
            yield f"{compiler} warns:\n{result.stderr[:1500]}"

    for name, results in (("optimized", optimized), ("replayed", replayed)):
        rewrites = {function: result.stdout for function, result in results.items()}
        # Between them, the two builds cover threads and their absence.
        flags = SANITIZED_OPENMP if name == "optimized" else []
        for function, sizes in threaded_mismatches(directory, rewrites, name, flags):
            yield f"{shlex.join(results[function].args)} differs at n in {sizes}\n{function.text}"


if __name__ == "__main__":
    command_line.main(check, command_line.parser(__doc__, 36).parse_args())
