# psystem run subset_sum -p 'weights=[3, 5, 6, 7]' -p target=12
#
# This project's own model. Numbers are counts: a weight of 5 is five copies of `unit`. The cells labelled 2 divide
# until there is one for each subset, and all weigh theirs at once. Cell 1 keeps time and holds both answers.
# Apart from division, objects only change places.
format: 1
name: Subset Sum by cell division
description: Decides whether some of n weights add up to the target, in n + 5 steps, or one more for no.
params:
  weights: [3, 5, 6, 7]
  target: 12
  n: len(weights)
requires:
  - says: The weights must be whole numbers from 0.
    holds: min(weights[i] >= 0 and weights[i] == floor(weights[i]) for i in 1..n)
  - says: The target must be a whole number from 0.
    holds: target >= 0 and target == floor(target)
cells:
  - label: 1
    objects: yes no token clock(1)
  - label: 2
    objects: item(1)
environment:
  unlimited: item(_) clock(_) wait(_) unit need equal token
output: env
answer: yes no
rules:
  - name: take or leave
    phase: generation
    in: 2
    divide: item(i) -> unit^weights[i] item(i + 1) | item(i + 1)
    for: i in 1..n

  # Units and needs cancel in pairs, all in one step. Any that is left over takes `equal` away with it.
  - name: fetch the target
    phase: checking
    from: 2
    to: env
    antiport: item(n + 1) / need^target wait(1)
  - name: cancel
    phase: checking
    from: 2
    to: env
    symport: unit need
  - name: suppose equal
    phase: checking
    from: 2
    to: env
    antiport: wait(1) / equal wait(2)
  - name: too heavy
    phase: checking
    from: 2
    to: env
    symport: equal unit
  - name: too light
    phase: checking
    from: 2
    to: env
    symport: equal need
  - name: wait
    phase: checking
    from: 2
    to: env
    antiport: wait(2) / wait(3)

  # The one token leaves with yes if any cell reports. If it is still there a step later, none did.
  - name: report
    phase: answer
    from: 2
    to: 1
    symport: equal wait(3)
  - name: say yes
    phase: accept
    from: 1
    to: env
    symport: equal token yes
  - name: say no
    phase: reject
    from: 1
    to: env
    symport: clock(n + 6) token no
  - name: tick
    phase: clock
    from: 1
    to: env
    antiport: clock(i) / clock(i + 1)
    for: i in 1..n + 5
claims:
  - says: Making all 2^n subsets takes n steps.
    holds: steps(generation) == n and cells(2) == 2 ** n
  - says: Exactly one answer is sent out.
    holds: count(yes) + count(no) == 1
  - says: Yes takes n + 5 steps, and no takes one more.
    holds: steps == n + 5 + steps(reject)
  - says: The answer is that of trying every subset in turn.
    holds: count(yes) == max(sum(weights[i] * (s // 2 ** (i - 1) % 2) for i in 1..n) == target for s in 0..2 ** n - 1)
    when: n <= 10
