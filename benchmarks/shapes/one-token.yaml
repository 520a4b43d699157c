# One token takes one of n objects in each step.
params: {n: 1000}
cells: [{label: c, objects: token each(a(i) for i in 1..n)}]
rules:
  - {in: c, evolve: token a(x) -> token}
