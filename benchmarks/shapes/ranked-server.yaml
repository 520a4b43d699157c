# The same, with a priority between the clients' two requests.
params: {n: 1000}
cells: [{label: hub, objects: token}, {label: client(i), for: i in 1..n, objects: urgent routine}]
rules:
  - {name: urgent, from: hub, to: client(i), antiport: token / urgent -> served / token}
  - {name: routine, from: hub, to: client(i), antiport: token / routine -> served / token}
priorities: [urgent > routine]
