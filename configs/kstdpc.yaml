# KST-DPC, tuned to need few applications. The method is from Z. Jiang, X. Liu, M. Sun, "A Density Peak Clustering
# Algorithm Based on the K-Nearest Shannon Entropy and Tissue-Like P System", Mathematical Problems in Engineering,
# 2019; these rules are this project's own. To read the paper's Algorithm 1 as rules, open kstdpc_paper.yaml.
# docs/kstdpc.md says which details are the paper's and which are reconstructed.
#
#   psystem run kstdpc --data points.csv -p k=21 -p clusters=7 -p density=neighbours
#
#   k         neighbours of each point (default: 2% of the points)
#   clusters  clusters to find (default: 2)
#   density   all: s(i) sums the distances to all points (default); neighbours: to the k nearest
#   assign    denser: a point joins its parent's cluster (default); nearest: the nearest centre's
#
# At the halt the cell cluster(c) holds member(i) for each of its points and one centre(i), and the cell
# point(i) holds score(i, rho, delta, gamma). No two rules ever compete, so the seed changes nothing.
format: 1
name: KST-DPC
description: Density-peak clustering by the entropy of the k nearest neighbours, tuned to need few applications.

# n + 1 cells: point(i) holds point i, and the hub holds no data.
cells:
  - label: point(i)
    for: i in 1..n
    objects: own(data[i]) meet(n + 1 - i, 1, data[i])
  - label: hub

# The computation, in order. Each part opens with the objects that it needs and gives. The phases in
# brackets are work for which the paper's section 3.3 names no count.
include:
  - parts/points.yaml
  - parts/k.yaml
  # distances: the cells meet in pairs, until cell i holds row i of the distance matrix.
  - parts/distances.yaml
  # (neighbours): each cell picks the k least distances of its row.
  - parts/neighbours.yaml
  # density: each cell adds up s(i), over its whole row or over its neighbours.
  - parts/density.yaml
  # (normalise): the hub finds sums and extremes over all points: here Σ s.
  - parts/summary.yaml
  # entropy: the neighbours' weights w = s / Σ s come in, and give H(i) and so ρ(i) = 1 / H(i).
  - parts/entropy.yaml
  # delta: the cells meet in pairs again, and each keeps its nearest denser point, its parent.
  - parts/delta.yaml
  # (normalise): the hub finds the ranges of ρ and δ.
  - parts/ranges.yaml
  # gamma: each cell multiplies its scaled ρ and δ.
  - parts/gamma.yaml
  # sort: the hub orders the points by γ. The first `clusters` of them are the centres.
  - parts/sort.yaml
  # (divide): the hub divides into `clusters` cells, and each takes a centre.
  - parts/divide.yaml
  # (announce): for assign=nearest, every cell learns where the centres are.
  - parts/assignment.yaml
  # assign: every other point goes to its centre's cell.
  - parts/assign.yaml

# Section 3.3 of the paper states three counts in words. Its other counts are formulas, which the text that this
# project rests on had lost. The rules were written to meet the counts assumed in their place, so those show only
# what can be achieved. The paper makes no claim for assign=denser, where a label needs a step for each generation.
claims:
  - says: The distances take n steps (assumed).
    holds: steps(distances) == n
  - says: The density takes 1 step (the paper's).
    holds: steps(density) == 1
  - says: The entropy takes k steps (assumed).
    holds: steps(entropy) == k
  - says: Delta takes n steps (assumed).
    holds: steps(delta) == n
  - says: Gamma takes 1 step (the paper's).
    holds: steps(gamma) == 1
  - says: Sorting takes at most n log2 n steps (assumed).
    holds: steps(sort) <= n * log2(n)
  - says: Assignment to the nearest centre takes 1 step (the paper's).
    holds: steps(assign) <= 1
    when: assign == "nearest"
  - says: The whole takes at most 2n + k + n log2 n + 3 steps, from 32 points up (assumed).
    holds: steps <= 2 * n + k + n * log2(n) + 3
    when: n >= 32
