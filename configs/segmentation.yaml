# psystem run segmentation --data examples/shapes.csv --labels none --ignore none -p contrast=20
#
# This project's own model. The data is a grey image: a row of the table for each row of pixels. Every pixel is a cell,
# and compares itself with its neighbours. The cell `forest` then joins the pixels that are alike into trees, one for
# each region. A pixel's number is its place in reading order.
format: 1
name: image segmentation
description: >-
  Splits a grey image into regions. Pixels that share a side are in one region if their shades differ by at most
  the contrast.
params:
  height: rows(data)
  width: columns(data)
  contrast: 0
requires:
  - says: The contrast cannot be negative.
    holds: contrast >= 0
cells:
  - label: pixel(i, j)
    for: i in 1..height, j in 1..width
    objects: shade(data[i][j]) right^(j < width) down^(i < height)
  - label: forest
    objects: each(parent(p, p) for p in 1..height * width) wait(1)
  - label: out
output: out
rules:
  - name: show to the right
    phase: compare
    from: pixel(i, j)
    to: pixel(i, j + 1)
    symport: right -> neighbour(1, x)
    with: shade(x)
  - name: show downwards
    phase: compare
    from: pixel(i, j)
    to: pixel(i + 1, j)
    symport: down -> neighbour(width, x)
    with: shade(x)
  - name: compare                       # neighbour(back, x): the pixel `back` places earlier has the shade x
    phase: compare
    from: pixel(i, j)
    to: forest
    symport: neighbour(back, x) -> link(p, p - back)^(abs(x - y) <= contrast)
    with: shade(y)
    let:
      p: (i - 1) * width + j
  - name: wait
    in: forest
    evolve: wait(t) -> wait(2)^(t == 1)

  # A root is its own parent. By the priorities, each round hooks the roots, flattens the trees, and lifts the links
  # to the new roots. A root hooks onto an earlier one, so the last root of a region is its first pixel.
  - name: hook
    phase: join
    in: forest
    evolve: parent(p, p) link(p, q) -> parent(p, q)
  - name: flatten
    phase: join
    in: forest
    evolve: parent(p, q) -> parent(p, r)
    with: parent(q, r)
    when: r != q
  - name: lift
    phase: join
    in: forest
    evolve: link(p, q) -> link(max(a, b), min(a, b))^(a != b)
    with: parent(p, a) parent(q, b)
    when: a != p or b != q
  - name: report
    phase: report
    from: forest
    to: out
    symport: parent(p, root) -> region((p - 1) // width + 1, (p - 1) % width + 1, root) regions^(p == root)
priorities:
  - wait > flatten > lift > hook > report
claims:
  - says: All the pixels are compared in 2 steps, whatever the size of the image.
    holds: steps(compare) == 2
    when: height * width > 1
  - says: Every pixel is in exactly one region.
    holds: count(region(_, _, _)) == height * width
  - says: Every pair of neighbours that are alike has been joined.
    holds: count(link(_, _), forest) == 0
view:
  - {object: 'region(i, j, r)', point: (i - 1) * width + j, at: '[j, -i]', group: r}
