# A promoter comes late, and lets every object of a large bag apply.
params: {n: 1000}
cells: [{label: h, objects: "late each(a(i) rate(i % 7, 1 + i % 7) for i in 1..n)"}]
rules:
  - {in: h, evolve: late -> go}
  - {in: h, evolve: "a(i) -> b(i * x)", with: "go rate(i % 7, x)"}
