# The points at the clusters' edges choose their labels again, until none changes or `votes` rounds have passed.
# A point bids for its own cluster and its neighbours'. A bid is the share of the neighbours in that cluster, less
# the `pull` times the logarithm of the distance to its mean. The pull grows with the share of all links that cross
# between clusters. So where clusters are apart the neighbours decide, whatever the shapes; where they overlap, the
# neighbours know little, and the rounds become those of k-means.
#
#   total(c, mass, x)  the number of rows in a cluster, and their sum
#
# Needs in the terrain:  wanted(c), label(i, c), voter(i, m), link(i, ...), site(i, ...), exact(i, x), texture(...)
# Gives the terrain:     voted(c), and the labels and totals as they then stand
format: 1
params:
  votes: 10
  # With this share of crossing links, a mean counts as it would among round Gaussian clusters.
  overlap: 0.15
rules:
  - name: spread the labels
    phase: assign
    in: terrain
    evolve: wanted(c) -> number(c) spreading

  - name: all have labels
    phase: assign
    in: terrain
    evolve: spreading -> polling crossings(0)

  - name: look around
    phase: vote
    in: terrain
    evolve: voter(i, m) -> total(own, w, x * w) looked(i, m, sum(c[s] != own for s in 1..m))
    with: polling label(i, own) site(i, _, w, _, _) exact(i, x) each(link(i, s, j[s], _) label(j[s], c[s]) for s in 1..m)

  - name: stand at an edge
    phase: vote
    in: terrain
    evolve: looked(i, m, others) -> edge(i, m) crossings(others)
    when: others > 0

  - name: add up the crossings
    phase: vote
    in: terrain
    evolve: crossings(x1) crossings(x2) -> crossings(x1 + x2)

  - name: add up a cluster
    phase: vote
    in: terrain
    evolve: total(c, m1, x1) total(c, m2, x2) -> total(c, m1 + m2, x1 + x2)

  - name: all have looked around
    phase: vote
    in: terrain
    evolve: polling -> polled

  - name: set the pull
    phase: vote
    in: terrain
    evolve: polled crossings(x) -> pull((x / links / overlap) ** 2) tallying(votes) stirred(votes)^(votes > 0)
    with: texture(points, _)
    let:
      links: points * max(1, min(k, points - 1))

  # A strong pull moves the edges far, so then every point may come to stand at one.
  - name: expect an edge
    phase: vote
    in: terrain
    evolve: looked(i, m, 0) -> edge(i, m)
    with: pull(strength)
    when: strength > 0.1

  # A round passes one token on: tallying, voting, bidding, electing.
  - name: open a vote
    phase: vote
    in: terrain
    evolve: tallying(t) -> voting(t)
    with: stirred(t)

  - name: end the votes
    phase: vote
    in: terrain
    evolve: tallying(t) number(c) -> voted(c)
    unless: stirred(t)

  - name: hear the neighbours
    phase: vote
    in: terrain
    evolve: >-
      edge(i, m)
      -> edge(i, m) option(i, own, sum(say for u in 1..m if c[u] == own) / all)
      each(option(i, c[s], sum(say for u in s..m if c[u] == c[s]) / all) for s in 1..m if c[s] != own and first)
    with: >-
      voting(t) label(i, own)
      each(link(i, s, j[s], d[s]) label(j[s], c[s]) site(j[s], _, w[s], reach[s], _) for s in 1..m)
    unless: chosen(i)
    when: max(c[s] != own for s in 1..m)
    let:
      say: sqrt(w[u]) * exp(-0.5 * d[u] / reach[u])
      all: tiny + sum(say for u in 1..m)
      first: sum(c[u] == c[s] for u in 1..s) == 1

  - name: all are heard
    phase: vote
    in: terrain
    evolve: voting(t) -> bidding(t)

  # The factor is Hartigan's: it allows for the point's own effect on the mean.
  - name: bid
    phase: vote
    in: terrain
    evolve: option(i, c, share) -> bid(i, c, share - strength * dimensions / 2 * log(1 + cost))
    with: pull(strength) label(i, own) site(i, _, w, _, _) exact(i, x) total(c, mass, sum_x)
    let:
      cost: norm(x - sum_x / mass) ** 2 * mass / (mass - w if c == own else mass + w)

  - name: keep the higher bid
    phase: vote
    in: terrain
    evolve: bid(i, c1, b1) bid(i, c2, b2) -> bid(i, c1 if b1 > b2 or b1 == b2 and c1 < c2 else c2, max(b1, b2))

  - name: all bids are in
    phase: vote
    in: terrain
    evolve: bidding(t) -> electing(t)

  - name: stay
    phase: vote
    in: terrain
    evolve: bid(i, c, _) -> λ
    with: electing(_) label(i, c)

  - name: change sides
    phase: vote
    in: terrain
    evolve: >-
      bid(i, c, _) label(i, own)
      -> label(i, c) total(c, w, x * w) total(own, -w, x * -w) stirred(t - 1)^(t > 1)
    with: electing(t) site(i, _, w, _, _) exact(i, x)
    when: c != own

  - name: next vote
    phase: vote
    in: terrain
    evolve: electing(t) -> tallying(t - 1)

priorities:
  - take the parent's label > all have labels
  - look around > all have looked around
  - stand at an edge > all have looked around
  - add up the crossings > all have looked around
  - expect an edge > open a vote
  - add up a cluster > open a vote
  - add up a cluster > end the votes
  - bid > all bids are in
  - keep the higher bid > all bids are in
