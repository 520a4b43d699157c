# n workers each pick one of n jobs, whose cost is looked up.
params: {n: 1000}
cells: [{label: c, objects: 'each(worker(i) job(i) cost(i, i % 7) for i in 1..n)'}]
rules:
  - {in: c, evolve: 'worker(w) job(j) -> busy(w, x)', with: 'cost(j, x)'}
