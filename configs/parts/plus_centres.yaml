# Copies of kstdpc_plus.yaml from version 0.1.0 include this part by name. The shipped model uses plus_number.yaml.
#
# The centres are the points of greatest γ. With clusters = 0, they end where γ falls by the greatest factor. For
# that, γ is held between `faint` and `plain`, so that neither a fall among specks nor one among obvious clusters
# counts. If only the first γ is above `faint`, there is one cluster.
#
# Gives the terrain:  wanted(c), and drawn(r, a) for the point of r-th greatest γ, at least as far as r = c
format: 1
include: plus_tournament.yaml
params:
  faint: n / 50
  plain: 1000 * n ** 0.7
rules:
  # The heaviest island's peak joins nothing, so it is put just ahead of all the others.
  - name: score the first centre
    phase: centres
    in: terrain
    evolve: heaviest(a) record(price, delta) -> entrant(a, price + 1, delta) playing(1) choice(1, 0, 1)
    unless: entrant(_, _, _)

  # choice(c, best, last): the best number of clusters so far, the fall after it, and the last γ, as held.
  - name: draw the winner
    phase: centres
    in: terrain
    evolve: >-
      drawing(r) player(a, gamma, _) choice(c, best, last)
      -> drawn(r, a) wanted(clusters if clusters else count)^enough
      leaving(r, a)^(not enough) choice(count, max(fall, best), held)^(not enough)
    let:
      held: max(faint, min(gamma, plain))
      fall: last / held if r > 2 else 0
      count: r - 1 if fall > best else c
      enough: r == clusters if clusters else r > 1 and gamma <= faint

  - name: no player is left
    phase: centres
    in: terrain
    evolve: drawing(r) choice(c, best, last) -> wanted(r - 1 if last / faint > best else c)
    unless: player(_, _, _)

priorities:
  - keep the records > score the first centre
