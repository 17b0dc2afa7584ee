title: Hide and Seek 4
limits: {time: 2s, memory: 512MiB}
checker: hide-and-seek-4
feedback: full
counterexample: 500ms

tests:
  - {name: sample, sample: true, input: "5 17"}
  - {name: sample-equal, sample: true, input: "7 7"}

  # Position 0, where doubling goes nowhere and which many programs take for "unset".
  - {name: zero-zero, input: "0 0"}
  - {name: zero-one, input: "0 1"}
  - {name: zero-two, input: "0 2"}
  - {name: zero-three, input: "0 3"}
  - {name: zero-seven, input: "0 7"}
  - {name: one-zero, input: "1 0"}
  - {name: one-one, input: "1 1"}
  - {name: one-two, input: "1 2"}
  - {name: one-three, input: "1 3"}
  - {name: two-zero, input: "2 0"}
  - {name: two-one, input: "2 1"}

  # Each shape of a short path.
  - {name: step-forward, input: "8 9"}
  - {name: double-once, input: "6 12"}
  - {name: walk-or-double, input: "4 6"}
  - {name: walk, input: "5 7"}
  - {name: back-then-double, input: "5 8"}
  - {name: forward-then-double, input: "4 10"}
  - {name: double-then-forward, input: "3 7"}
  - {name: double-then-back, input: "4 7"}
  - {name: forward-double-forward, input: "4 11"}
  - {name: back-double-back, input: "10 17"}
  - {name: back-then-double-twice, input: "6 16"}
  - {name: overshoot-midway, input: "4 28"}
  - {name: overshoot-from-one, input: "1 31"}
  - {name: no-halving, input: "4 2"}
  - {name: back-to-zero, input: "13 0"}
  - {name: back-twenty, input: "20 0"}
  - {name: sample-reversed, input: "17 5"}
  - {name: equal-256, input: "256 256"}
  - {generate: small, count: 17, seed: 106}
  - {generate: medium, count: 8, seed: 200}
  - {generate: close-call, count: 16, seed: 300}

  # Many doublings. The binary digits of K decide the steps between them.
  - {name: power-of-two, input: "1 65536"}
  - {name: all-ones, input: "1 65535"}
  - {name: just-past-16-bits, input: "0 65537"}
  - {name: alternating-digits, input: "0 87381"}
  - {name: alternating-digits-up, input: "1 43691"}
  - {name: pairs-of-digits, input: "2 52428"}
  - {name: runs-of-three, input: "3 61167"}
  - {generate: far, count: 14, seed: 400}

  # The top of the range, as a start, a goal and a place on the way.
  - {name: top-top, input: "100000 100000"}
  - {name: step-to-top, input: "99999 100000"}
  - {name: step-from-top, input: "100000 99999"}
  - {name: walk-to-top, input: "99990 100000"}
  - {name: half-to-top, input: "50000 100000"}
  - {name: half-via-top, input: "50000 99999"}
  - {name: below-half-to-top, input: "49999 100000"}
  - {name: below-half-below-top, input: "49999 99999"}
  - {name: above-half-to-top, input: "50001 100000"}
  - {name: above-half-via-top, input: "50001 99999"}
  - {name: quarter-via-top, input: "25000 99999"}
  - {name: doublings-to-top, input: "3125 100000"}
  - {name: one-via-top, input: "1 99999"}
  - {name: one-to-top, input: "1 100000"}
  - {name: zero-via-top, input: "0 99999"}
  - {name: zero-to-top, input: "0 100000"}
  - {generate: edge, count: 8, seed: 500}

  # Long paths: deep recursion, copied paths, narrow counters and small buffers.
  - {name: back-2000, input: "2000 0"}
  - {name: longest-back, input: "100000 0"}
  - {name: longest-ahead, input: "75000 100000"}
  - {name: long-forward-then-double, input: "20000 99998"}
  - {name: long-back-then-double-twice, input: "37499 100000"}
  - {name: longest-forward-then-double, input: "37501 100000"}
  - {name: longest-back-then-double, input: "74999 100000"}
  - {name: longest-walk-ahead, input: "75001 100000"}
  - {name: back-past-16-bits, input: "70001 3"}
  - {generate: large, count: 6, seed: 600}
