# KST-DPC in O(log n · log(k · clusters)) steps, which is O(log² n) for any k and any number of clusters, with no
# rule that reads or writes more than 8 objects. It has the params, the result and the labels of kstdpc.yaml, and
# shares its rules wherever they are already fast.
#
#   psystem run kstdpc_log --data points.csv -p k=21 -p clusters=7 -p density=neighbours
#
# No distance matrix is kept. The cells form lanes: lane o is the cells o, o + lanes, o + 2 lanes, ... Three times,
# each point sends a token down every lane, and combines what they bring home along a binary tree.
#
#   scouts     sum its distances, and find a radius within which at least k points lie
#   gatherers  fetch the points within that radius, of which a network selects the k nearest
#   seekers    find its nearest denser point
#
# In the trees, node m has the children 2m and 2m + 1. Where an object's first two fields are its node and that
# node's parent, a child finds the other at once.
format: 1
name: KST-DPC in polylogarithmic time
description: KST-DPC in O(log² n) steps for any k and clusters, by rules that read and write at most 8 objects.
peak_objects: 2 * n * lanes

# Powers of two that follow from the other params.
params:
  block: 2 ** ceil(log2(max(k, 2)))
  centre_block: 2 ** ceil(log2(max(clusters, 2)))
  # A lane has about log2 n cells, or fewer so that there is a block of lanes, but never less than two.
  lanes: min(max(2 ** floor(log2(max(n, 2) / log2(max(n, 2))) + 0.5), block), 2 ** floor(log2(max(n, 2) / 2)))
requires:
  - says: block and centre_block must be powers of two from 2, the least that hold k and clusters.
    holds: block == 2 ** ceil(log2(max(k, 2))) and centre_block == 2 ** ceil(log2(max(clusters, 2)))
  - says: lanes must be a power of two, at most n / 2.
    holds: 1 <= lanes <= n / 2 and lanes == 2 ** floor(log2(lanes))

cells:
  - label: point(i)
    for: i in 1..n
    objects: own(data[i]) fork(1, 1, 1)
  - label: hub

include:
  - parts/points.yaml
  - parts/k.yaml
  - parts/summary.yaml
  - parts/entropy.yaml
  - parts/ranges.yaml
  - parts/gamma.yaml
  - parts/divide.yaml
  - parts/assignment.yaml

rules:
  # Distances. fork(m, o, stride): node m stands for the cells o, o + stride, ... So the nodes of one level split
  # the points evenly, whatever their order. lane(m, o): the leaf m, whose first cell other than this one is o.
  - name: split the lanes
    phase: distances
    in: point(i)
    evolve: fork(m, o, stride) -> fork(2 * m, o, 2 * stride) fork(2 * m + 1, o + stride, 2 * stride)
    when: stride < lanes

  - name: send a scout
    phase: distances
    from: point(i)
    to: point(first)
    antiport: fork(m, o, lanes) / λ -> scout(i, p, m, 0, inf) / lane(m, first)
    with: own(p)
    let:
      first: o if o != i else o + lanes

  # Every token of point j moves alike: to the lane's next cell other than j, and at last home.
  - name: measure a scout
    phase: distances
    from: point(i)
    to: point(next if more else j)
    symport: scout(j, q, m, s, y) -> scout(j, q, m, total, least)^more part(m, m // 2, total, least)^(1 - more)
    with: own(p)
    let:
      <<: &tour
        x: norm(p - q)
        next: i + lanes if i + lanes != j else j + lanes
        more: next <= n
      total: s + x
      least: min(x, y)

  # A level of `block` nodes splits the points into k groups or more. Up to that level the tree keeps the least
  # distance, and above it the greatest. So every group has a point within the radius.
  - name: combine two lanes
    phase: density
    in: point(i)
    evolve: >-
      part(2 * m, m, s, x) part(2 * m + 1, m, t, y) -> part(m, m // 2, s + t, min(x, y) if m >= block else max(x, y))

  - name: fix the radius
    phase: density
    in: point(i)
    evolve: >-
      part(1, 0, total, x) -> radius(x if block <= lanes else inf)
      s(total)^(density == "all") report(1, total)^(density == "all")

  # Neighbours. A gatherer counts the points within the radius, and has each sent home as the t-th of its lane.
  - name: send a gatherer
    phase: neighbours
    from: point(i)
    to: point(o)
    antiport: lane(m, o) / λ -> gatherer(i, p, m, r, 0) / idle(m, o)
    with: own(p) radius(r)

  - name: measure a gatherer
    phase: neighbours
    from: point(i)
    to: point(next if more else j)
    antiport: >-
      gatherer(j, q, m, r, t) / λ
      -> gatherer(j, q, m, r, t + close)^more count(m, m // 2, t + close)^(1 - more) / caught(j, m, t, x)^close
    with: own(p)
    let:
      <<: *tour
      close: x <= r

  - name: send a candidate home
    phase: neighbours
    from: point(i)
    to: point(j)
    symport: caught(j, m, t, x) -> candidate(m, t, x, i)

  # Prefix sums number the candidates from 0: the counts go up the tree, and start(m, a), the first number of
  # the candidates below node m, comes down.
  - name: add two counts
    phase: neighbours
    in: point(i)
    evolve: count(2 * m, m, a) count(2 * m + 1, m, b) -> count(m, m // 2, a + b) split(m, a, b)^(a + b > 0)

  - name: start numbering
    phase: neighbours
    in: point(i)
    evolve: count(1, 0, total) -> candidates(total) start(1, 0)

  - name: number two halves
    phase: neighbours
    in: point(i)
    evolve: start(m, first) split(m, a, b) -> start(2 * m, first)^(a > 0) start(2 * m + 1, first + a)^(b > 0)

  # The selection network. key(a, b, size, x, y, j): point j is at place a, and is next compared with place b, to
  # order a run of that size by x, then y, then j. Each `block` places are a node of a tree whose leaves hold the
  # candidates. Blanks, which come last in any order, fill up the last leaf.
  - name: enter a candidate
    phase: neighbours
    in: point(i)
    evolve: >-
      candidate(m, t, x, j) -> key(a, a + 1 - a % 2 * 2, 2, x, 0, j) key(b, b + 1 - b % 2 * 2, 2, inf, 0, 0)^(b < 2 * room)
    with: start(m, first) candidates(total)
    let:
      room: ceil(total / block) * block
      a: room + first + t
      b: a + total

  # A bitonic network orders each node: the odd ones forwards, and the even ones backwards.
  - &order
    name: order two candidates
    phase: neighbours
    in: point(i)
    evolve: >-
      key(a, b, size, x1, y1, j1) key(b, a, size, x2, y2, j2)
      -> key(u, u + gap - u // gap % 2 * 2 * gap, run, x1, y1, j1) key(v, v + gap - v // gap % 2 * 2 * gap, run, x2, y2, j2)
    when: a < b and size <= width
    let: &ordering
      width: block
      ahead: &ahead x1 < x2 or x1 == x2 and (y1 < y2 or y1 == y2 and j1 < j2)
      u: a if ahead == a // size % 2 else b
      v: a + b - u
      gap: (b - a) / 2 if b - a > 1 else size
      run: size if b - a > 1 else 2 * size

  # Place by place, the better of two ordered children passes to their parent. Those are the better half of both,
  # and they rise and then fall, so the network's last pass orders them.
  - &halve
    name: keep the nearer candidate
    phase: neighbours
    in: point(i)
    evolve: >-
      key(a, b, 2 * width, x1, y1, j1) key(b, a, 2 * width, x2, y2, j2)
      -> key(u, u + gap - u // gap % 2 * width, width, x1 if ahead else x2, y1 if ahead else y2, j1 if ahead else j2)
    when: a < b
    let: &halving
      width: block
      ahead: *ahead
      u: a // (2 * width) * width + a % width
      gap: width / 2

  # The root has the places from `block` on. The r-th nearest is given the leaf k + r - 1 in the trees that add.
  - name: list a neighbour
    phase: neighbours
    in: point(i)
    evolve: >-
      key(a, b, 2 * block, x, _, j) -> neighbour(leaf, j)^(r <= k) near(leaf, x)^(r <= k and density == "neighbours")
    when: b < block
    let:
      r: b + 1
      leaf: k + b

  - name: add two distances
    phase: density
    in: point(i)
    evolve: near(m, x) near(m + 1, y) -> near(m / 2, x + y)
    when: m % 2 == 0

  - name: report the neighbours' sum
    phase: density
    in: point(i)
    evolve: near(1, x) -> s(x) report(1, x)

  # Entropy. parts/entropy.yaml brings term(leaf, t) from each neighbour, and turns entropy(k + 1, h) into rho(x).
  # Its rule that adds one term at a time starts from the term 1, which is a leaf only if it is the only one.
  - name: add two entropy terms
    phase: entropy
    in: point(i)
    evolve: term(m, x) term(m + 1, y) -> term(m / 2, x + y)^(m > 2) entropy(k + 1, (x + y) / k)^(m == 2)
    when: m % 2 == 0

  # Delta. Until seeker(j, q, m, rho, delta, parent) has met a denser point, its parent is 0 and its delta the
  # greatest distance. A lane's rows rise, so of two equally near points it keeps the lower.
  - name: send a seeker
    phase: delta
    from: point(i)
    to: point(o)
    symport: idle(m, o) -> seeker(i, p, m, r, 0, 0)
    with: own(p) rho(r)

  - name: measure a seeker
    phase: delta
    from: point(i)
    to: point(next if more else j)
    symport: >-
      seeker(j, q, m, r, y, u) -> seeker(j, q, m, r, delta, parent)^more best(m, m // 2, delta, parent)^(1 - more)
    with: own(p) rho(rho)
    let:
      <<: *tour
      follows: (x < y or u == 0) and (rho > r or rho == r and i < j)
      delta: x if follows or u == 0 and x > y else y
      parent: i if follows else u

  # News of a parent beats news of none. Of two parents the nearer wins, and of no parents the farther point.
  - name: keep the better news
    phase: delta
    in: point(i)
    evolve: best(2 * m, m, x, u) best(2 * m + 1, m, y, v) -> best(m, m // 2, x if left else y, u if left else v)
    let:
      left: (x < y or x == y and u < v) if u > 0 and v > 0 else u > 0 or v == 0 and x > y

  - name: name the parent
    phase: delta
    in: point(i)
    evolve: best(1, 0, delta, parent) -> found(rho, delta, parent)
    with: rho(rho)

  # Gamma: parts/ranges.yaml and parts/gamma.yaml give entry(gamma, rho).

  # Sort. The same network, in the hub, selects the centres by -γ and then -ρ.
  - name: send gamma in
    phase: sort
    from: point(i)
    to: hub
    symport: >-
      entry(gamma, rho) -> key(a, a + 1 - a % 2 * 2, 2, -gamma, -rho, i)
      key(b, b + 1 - b % 2 * 2, 2, inf, 0, 0)^(b < 2 * room) entrant(i)
    let:
      room: ceil(n / centre_block) * centre_block
      a: room + i - 1
      b: a + n

  - <<: *order
    name: order two points
    phase: sort
    in: hub
    let:
      <<: *ordering
      width: centre_block

  - <<: *halve
    name: keep the greater point
    phase: sort
    in: hub
    let:
      <<: *halving
      width: centre_block

  - name: pick a centre
    phase: sort
    from: hub
    to: point(i)
    antiport: key(_, b, 2 * centre_block, _, _, i) entrant(i) / λ -> peak(b + 1) / sorted^(b == 0)
    when: b < clusters

  - name: drop a runner-up
    phase: sort
    in: hub
    evolve: key(_, b, 2 * centre_block, _, _, _) -> λ
    when: clusters <= b < centre_block

  # This leaves the hub empty, in the step before it divides.
  - name: dismiss the others
    phase: divide
    from: hub
    to: point(i)
    symport: entrant(i) -> follower
    with: sorted

  # Divide: parts/divide.yaml makes the cluster cells and gives each centre label(c).

  # assign=denser, by pointer jumping. A point asks the ancestor that it points to. That one answers with its
  # label or else with its own pointer, so the reach of every pointer doubles in two steps.
  - name: point at the parent
    phase: assign
    in: point(i)
    evolve: follower -> pointer(j) asking(j)
    with: parent(j)
    when: assign == "denser"

  - name: ask an ancestor
    phase: assign
    from: point(i)
    to: point(j)
    symport: asking(j) -> question(i)

  - name: answer with a pointer
    phase: assign
    from: point(j)
    to: point(i)
    antiport: question(i) / pointer(j) -> pointer(z) asking(z) / λ
    with: pointer(z)

  - name: answer with a label
    phase: assign
    from: point(j)
    to: point(i)
    antiport: question(i) / pointer(j) -> label(c) joining(c) / λ
    with: label(c)

  # assign=nearest, by a knock-out between the centres. bid(m, x, c): centre c, at distance x, has reached node m.
  - name: measure a centre
    phase: assign
    in: point(i)
    evolve: site(c, q) -> bid(clusters + c - 1, norm(p - q), c)
    with: own(p) follower

  - name: keep the nearer centre
    phase: assign
    in: point(i)
    evolve: bid(m, x, c) bid(m + 1, y, e) -> bid(m / 2, min(x, y), c if x < y or x == y and c < e else e)
    when: m % 2 == 0

  - name: choose the nearest centre
    phase: assign
    in: point(i)
    evolve: bid(1, _, c) follower -> joining(c)

# This project's own bounds.
claims:
  - says: The distances take at most 3 ceil(log2 n) steps.
    holds: steps(distances) <= 3 * ceil(log2(n))
  - says: The whole takes at most (ceil(log2 n) + 1) (log2 block + log2 centre_block + 20) steps.
    holds: steps <= (ceil(log2(n)) + 1) * (log2(block) + log2(centre_block) + 20)
