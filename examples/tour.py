"""A graph, what XLA makes of it, and a fallback."""

import lazytensor as lt

# Otherwise a graph is compiled only once it has come a few times.
lt.configure(mode="compile")
x = lt.tensor([[1.0, -2.0], [3.0, -4.0]])
y = (x @ x.T).tanh().sum(1) * 0.5

print("Nothing has run yet. The pending graph:", lt.graph(y), sep="\n")
print("\nAs StableHLO:", lt.graph(y).stablehlo(), sep="\n")

print("Reading a value is a barrier:", y)
print("\nThe graph that ran, after XLA's optimisation:", lt.last_graph().hlo(), sep="\n")

print("The data decides how many classes there are, so this falls back:")
print(lt.nn.functional.one_hot((x[0] > 0).long()))
print(f"\n{lt.metrics.report()}\n\n{lt.explain()}")
