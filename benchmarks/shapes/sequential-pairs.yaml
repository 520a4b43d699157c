# The same, with one pair in each step.
params: {n: 1000}
semantics: {mode: sequential}
cells: [{label: c, objects: each(a(i) for i in 1..n)}]
rules:
  - {in: c, evolve: a(x) a(y) -> a(x + y)}
