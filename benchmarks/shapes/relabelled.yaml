# A cell that holds n idle objects changes its label in each step.
params: {n: 1000}
cells: [{label: c(0), objects: t each(idle(i) for i in 1..n)}]
rules:
  - {in: c(k), relabel: t -> t, into: c(k + 1), when: k < n}
