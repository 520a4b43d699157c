# Under the sequential mode, a priority between rules that cross cells with shared labels.
params: {n: 1000}
semantics: {mode: sequential}
cells: [{label: u, for: i in 1..n, objects: a^2}, {label: v, for: i in 1..n, objects: late}]
rules:
  - {in: v, evolve: late -> b c}
  - {name: first, from: u, to: v, antiport: a / b -> x / y}
  - {name: second, from: u, to: v, antiport: a / c -> x / y}
priorities: [first > second]
