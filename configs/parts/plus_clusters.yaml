# Labels pass down from the centres through the parents. Once they are settled, the hub divides into the clusters
# and the rows move in.
#
# Needs in the terrain:  wanted(c), drawn(r, a), parent(a, b), `spreading`; later settled(i, c, rho), departing(i, c)
#                        and twin(i, j)
# Needs in the hub:      span(first, last)
# Gives the terrain:     label(i, c), and chosen(a) for each centre
# Gives cluster(c):      centre(i) and member(i)
# Gives a twin's cell:   score(i, rho, 0, 0)
format: 1
rules:
  - name: become a centre
    phase: assign
    in: terrain
    evolve: drawn(r, a) -> label(a, r) chosen(a)
    with: wanted(c)
    when: r <= c

  - name: take the parent's label
    phase: assign
    in: terrain
    evolve: parent(a, b) -> label(a, c)
    with: spreading label(b, c)
    unless: chosen(a)

  # span(first, last): this cell stands for those clusters.
  - name: divide the hub
    phase: divide
    in: hub
    divide: span(first, last) -> span(first, middle) | span(middle + 1, last)
    when: first < last
    let:
      middle: (first + last) // 2

  - name: become a cluster
    phase: divide
    in: hub
    relabel: span(c, c) -> λ
    into: cluster(c)

  - name: follow the twin
    phase: assign
    from: terrain
    to: point(i)
    antiport: twin(i, j) / λ -> score(i, rho, 0, 0) / settled(i, c, rho) departing(i, c)
    with: settled(j, c, rho)

  - name: join the cluster
    phase: assign
    from: terrain
    to: cluster(c)
    symport: departing(i, c) -> member(i)

  - name: take a centre
    phase: assign
    from: terrain
    to: cluster(c)
    symport: chosen(i) -> centre(i)
    with: settled(i, c, _)
