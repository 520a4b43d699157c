# Each of n large counts is wanted by two rules, which each want another.
params: {n: 1000}
cells: [{label: c, objects: each(a(i)^1000000 for i in 1..n)}]
rules:
  - {in: c, evolve: a(i) a(i + 1) -> b(i)}
