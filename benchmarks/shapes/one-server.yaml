# A hub serves one of n cells in each step.
params: {n: 1000}
cells: [{label: hub, objects: token}, {label: client(i), for: i in 1..n, objects: ask}]
rules:
  - {from: hub, to: client(i), antiport: token / ask -> served / token}
