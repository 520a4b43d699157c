format: 1
name: gambler's ruin
description: A gambler with 3 of 10 coins bets one at a time, until one side has them all.
cells:
  - label: gambler
    objects: coins(3)
output: gambler
rules:
  - name: win
    in: gambler
    evolve: coins(k) -> coins(k + 1)
    when: 0 < k < 10
  - name: lose
    in: gambler
    evolve: coins(k) -> coins(k - 1)
    when: 0 < k < 10
