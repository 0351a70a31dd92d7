"""Applies random steps to random functions, and compares their results bit for bit."""

import re
import shlex

from tests.harness import loopwright, step_options
from tests.oracle import options as command_line
from tests.oracle.driver import threaded_mismatches
from tests.oracle.function_generator import random_functions
from tests.oracle.steps import random_restructuring, random_steps

ATTEMPTS = 5
# The only bad usage that random steps may amount to.
MISFIT = re.compile("do not follow each other|reads no array")


def first_unrefused(function, path):
    rng = function.rng
    restructures = rng.random() < 0.5
    for _ in range(ATTEMPTS):
        steps = (random_restructuring(rng, function.chains, "abv") if restructures
                 else random_steps(rng, rng.choice(function.chains)))
        result = loopwright("transform", path, *step_options(steps), status=None)
        if result.returncode == 2 and MISFIT.search(result.stderr):
            result.returncode = 1
        if result.returncode != 1:
            break
    return result


def check(options, directory):
    results = {}
    for function in random_functions(command_line.generators(options)):
        path = directory / f"{function.name}.c"
        path.write_text(function.text)
        result = first_unrefused(function, path)
        if result.returncode == 0:
            results[function] = result
        elif result.returncode != 1:
            yield f"{shlex.join(result.args)}\n{function.text}{result.stderr}"
    print(f"{len(results)} of {options.count} functions transformed")
    if len(results) < options.count // 3:
        yield "too few steps were accepted for the comparison to mean much"

    rewrites = {function: result.stdout for function, result in results.items()}
    for function, sizes in threaded_mismatches(directory, rewrites):
        yield f"{shlex.join(results[function].args)} differs at n in {sizes}\n{function.text}"


if __name__ == "__main__":
    command_line.main(check, command_line.parser(__doc__, 100).parse_args())
