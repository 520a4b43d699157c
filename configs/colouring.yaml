# psystem run colouring --data examples/wheel.csv -p n=5
#
# This project's own model, in the style of sat.yaml. The data is a list of edges: two vertices in each row,
# numbered from 1 to n. The cells labelled 2 divide until there is one for each colouring, and all look for
# an edge whose ends have one colour. Cell 1 keeps time and holds both answers.
format: 1
name: 3-colouring by cell division
description: >-
  Decides whether a graph of n vertices and m edges has a 3-colouring, in 2n + m + ceil(log2 m) + 11 steps,
  or one more for no.
params:
  n: required                         # vertices
  m: rows(data)                       # edges
  ends: columns(data)
  doublings: ceil(log2(m))
requires:
  - says: The data must be a list of edges, with two columns.
    holds: ends == 2
  - says: n is the number of vertices, a whole number from 1.
    holds: n >= 1 and n == floor(n)
cells:
  - label: 1
    objects: yes no token a(1) c(1)
  - label: 2
    objects: ready each(blank(i) for i in 1..n) each(edge(data[k][1], data[k][2]) for k in 1..m)
environment:
  unlimited: >-
    a(_) c(_) d(_) f(_) edge(_, _) probe(_, _) rest(_, _) test(_, _, _) colour(_, _) avoid(_, _)
    proper clash found token Y N
output: env
answer: yes no
rules:
  - name: refuse other vertices
    from: 2
    to: env
    symport: edge(i, j)
    when: min(i, j) < 1 or max(i, j) > n or i != floor(i) or j != floor(j)
    error: The vertices of an edge are whole numbers from 1 to n. Give the highest with -p n=...

  # At most 2n steps make the 3^n colourings, while cell 1 makes 4^n counters: enough for all.
  - name: first colour or not
    phase: generation
    in: 2
    divide: blank(i) -> colour(i, 1) | other(i)
    for: i in 1..n
  - name: second or third colour
    phase: generation
    in: 2
    divide: other(i) -> colour(i, 2) | colour(i, 3)
    for: i in 1..n
  - name: double c
    phase: generation
    from: 1
    to: env
    antiport: c(i) / c(i + 1)^2
    for: i in 1..2*n
  - name: hand out counters
    phase: preparation
    from: 1
    to: 2
    antiport: c(2*n + 1) / ready

  # Each cell starts a clock f, and doubles d until there is one for every edge.
  # Then each edge becomes a test for each colour.
  - name: start
    phase: preparation
    from: 2
    to: env
    antiport: c(2*n + 1) / d(1) f(1) proper
  - name: double d
    phase: preparation
    from: 2
    to: env
    antiport: d(i) / d(i + 1)^2
    for: i in 1..doublings
  - name: take up edge
    phase: preparation
    from: 2
    to: env
    antiport: d(doublings + 1) edge(i, j) / probe(i, j)
    for: i in 1..n, j in 1..n
  - name: first test
    phase: preparation
    from: 2
    to: env
    antiport: probe(i, j) / test(i, 1, j) rest(i, j)
    for: i in 1..n, j in 1..n
  - name: other tests
    phase: preparation
    from: 2
    to: env
    antiport: rest(i, j) / test(i, 2, j) test(i, 3, j)
    for: i in 1..n, j in 1..n

  # A vertex tells one neighbour a step which colour to avoid. A clash takes `proper` out of the cell.
  - name: warn neighbour
    phase: checking
    from: 2
    to: env
    antiport: colour(i, k) test(i, k, j) / avoid(j, k) colour(i, k)
    for: i in 1..n, j in 1..n, k in 1..3
  - name: clash
    phase: checking
    from: 2
    to: env
    antiport: avoid(j, k) colour(j, k) / clash
    for: j in 1..n, k in 1..3
  - name: give up
    phase: checking
    from: 2
    to: env
    symport: proper clash
  - name: count f
    phase: clock
    from: 2
    to: env
    antiport: f(i) / f(i + 1)
    for: i in 1..m + doublings + 5

  # A cell that is still proper tells cell 1, which spends its one token on yes. Otherwise time runs out.
  - name: succeed
    phase: answer
    from: 2
    to: env
    antiport: proper f(m + doublings + 6) / found
  - name: report
    phase: answer
    from: 2
    to: 1
    symport: found
  - name: count a
    phase: clock
    from: 1
    to: env
    antiport: a(i) / a(i + 1)
    for: i in 1..2*n + m + doublings + 10
  - name: choose yes
    phase: answer
    from: 1
    to: env
    antiport: found token / Y
  - name: choose no
    phase: answer
    from: 1
    to: env
    antiport: a(2*n + m + doublings + 11) token / N
  - name: say yes
    phase: accept
    from: 1
    to: env
    symport: Y yes
  - name: say no
    phase: reject
    from: 1
    to: env
    symport: N no
claims:
  - says: Making all 3^n colourings takes 2n steps.
    holds: steps(generation) == 2*n
  - says: Exactly one answer is sent out.
    holds: steps(accept) + steps(reject) == 1
  - says: Yes takes 2n + m + ceil(log2 m) + 11 steps, and no takes one more.
    holds: steps == 2*n + m + ceil(log2(m)) + 11 + steps(reject)
