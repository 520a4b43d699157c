# Copies of kstdpc_plus.yaml from version 0.1.0 include this part by name. The shipped model uses plus_vote.yaml.
#
# Once all points have labels, each but a centre takes the label that its neighbours favour, `votes` times over.
#
# Needs in the terrain:  wanted(c), voter(i, m), link(i, ...), site(i, ...)
format: 1
include: plus_clusters.yaml
params:
  votes: 2
rules:
  - name: order the clusters
    phase: divide
    from: terrain
    to: hub
    antiport: wanted(c) / λ -> span(1, c) / spreading

  - name: all have labels
    phase: assign
    in: terrain
    evolve: spreading -> voting(votes)

  # A point at the edge of its cluster weighs its neighbours' labels. The nearer neighbour wins a tie.
  - name: hear the neighbours
    phase: vote
    in: terrain
    evolve: label(i, own) -> label(i, c[favourite])
    with: >-
      voting(t) voter(i, m)
      each(link(i, s, j[s], d[s]) label(j[s], c[s]) site(j[s], _, w[s], reach[s], _) for s in 1..m)
    unless: chosen(i)
    when: t > 0 and max(c[s] != own for s in 1..m)
    let:
      support: sum(sqrt(w[u]) * exp(-0.5 * d[u] / reach[u]) for u in 1..m if c[u] == c[s])
      # One number holds a neighbour's support and, in its last digit to base k, its nearness.
      favourite: k - max(ceil(support / strength_step) * k + k - s for s in 1..m) % k

  - name: next vote
    phase: vote
    in: terrain
    evolve: voting(t) -> voting(t - 1)
    when: t > 0

  - name: settle a label
    phase: assign
    in: terrain
    evolve: label(i, c) -> settled(i, c, exp(level)) departing(i, c)
    with: voting(0) site(i, _, _, _, level)

priorities:
  - take the parent's label > all have labels
