"""Offloads random functions, and compares their results bit for bit, with and without copies."""

import shlex

from tests.harness import build_offloaded, commands, kernel_warnings, loopwright, run_on_device
from tests.oracle import options as command_line
from tests.oracle.driver import mismatches, prepare_comparison
from tests.oracle.function_generator import random_functions


def check_device(device, functions, directory):
    results = {}
    for function in functions:
        path = directory / f"{function.name}.c"
        path.write_text(function.text)
        width = function.rng.choice([16, 32, 64])
        result = loopwright("offload", path, "--always", f"--device={device}",
                            f"--vector-bytes={width}", status=None)
        if result.returncode != 0 or "stays on the host" in result.stderr:
            yield f"{shlex.join(result.args)}\n{function.text}{result.stderr}"
            continue
        results[function] = result
        if warnings := kernel_warnings(result.stdout, path.with_suffix(".cl")):
            yield f"{shlex.join(result.args)} gives kernels with faults\n{warnings}"

    rewrites = {function: result.stdout for function, result in results.items()}
    sources, expected = prepare_comparison(directory, rewrites, device)
    program = build_offloaded(directory / device, "-O0", *sources)
    for transfers in ("auto", "copy"):
        actual, trace = run_on_device(program, transfers=transfers)
        for function, sizes in mismatches(results, expected, actual):
            yield (f"{shlex.join(results[function].args)} differs at n in {sizes} with "
                   f"LOOPWRIGHT_TRANSFERS={transfers}\n{function.text}")
        launched = {each["args"]["region"].split(".")[0] for each in commands(trace, "kernel")}
        # A range that only a test on data keeps within bounds is never copied.
        if transfers == "auto":
            for function in results:
                if function.name not in launched:
                    yield f"{shlex.join(results[function].args)} launched nothing\n{function.text}"


def check(options, directory):
    for device in [options.device] if options.device else ["cpu", "gpu"]:
        yield from check_device(device, random_functions(command_line.generators(options)),
                                directory)


if __name__ == "__main__":
    parser = command_line.parser(__doc__, 18)
    parser.add_argument("--device", choices=["cpu", "gpu"], help="only this kind of kernels")
    command_line.main(check, parser.parse_args())
