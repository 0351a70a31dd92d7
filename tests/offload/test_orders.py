"""The event graph is complete, since awkward legal orders give the original's result, and minimal,
since no edge follows from the others and the loss of any one shows."""

from collections import defaultdict

from tests.offload.case import FEEDBACK, SAMPLES, OffloadCase, ancestors, layer

SIZE = 19
ORDERS = [{}, {"LAYER_SEED": 1}, {"LAYER_SEED": 2}]


def edges_to_drop(commands):
    """Each edge of the generated code, at the first and the last time that it is used."""
    uses = defaultdict(list)
    for number, command in commands.items():
        for earlier in command["args"]["after"]:
            ends = tuple((commands[end]["cat"], commands[end]["name"]) for end in (earlier, number))
            uses[ends].append(f"{earlier},{number}")
    return [(ends, edge) for ends, edges in uses.items() for edge in {edges[0], edges[-1]}]


class OrderCase(OffloadCase):
    def check_orders(self, program, expected, *arguments):
        """Returns the output, with the layer's hash, and the commands."""
        (output, commands), *others = (self.traced(program, *arguments, **layer("order"), **order)
                                       for order in ORDERS)
        self.assertEqual(output.rpartition("downloads ")[0], expected)
        self.assertEqual({other for other, _ in others}, {output})
        behind = ancestors(commands)
        for number, command in commands.items():
            edges = set(command["args"]["after"])
            self.assertFalse(edges & set().union(*(behind[edge] for edge in edges)),
                             f"an edge of command {number} is implied")
        return output, commands

    def check_samples(self, device):
        for sample in sorted(SAMPLES.glob("*.c")):
            with self.subTest(sample.name):
                program = self.offloaded(sample, device)
                right, commands = self.check_orders(program, self.original_output(sample, SIZE),
                                                    SIZE)
                edges = edges_to_drop(commands)
                self.assertTrue(edges)
                for ends, edge in edges:
                    # The data can hide the loss in one order, as when a zero overwrites a zero.
                    outputs = (self.traced(program, SIZE, **layer("order"), LAYER_DROP=edge,
                                           **order)[0] for order in ({}, {"LAYER_LATE": 1}))
                    self.assertTrue(any(output != right for output in outputs),
                                    f"{ends} needs no edge {edge}")


class CpuOrderTest(OrderCase):
    def test_samples(self):
        self.check_samples("cpu")

    def test_host_tasks(self):
        source = self.write("f.c", FEEDBACK)
        self.check_orders(self.offloaded(source, "cpu"), self.original_output(source))


class GpuOrderTest(OrderCase):
    def test_samples(self):
        self.check_samples("gpu")
