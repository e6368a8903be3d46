# washa run --sweep docs/sweep.yaml --out runs/sweep
notebooks: ["03"]
set:
  data: demo
  snrs: [20, 10]
grid:
  components: [2, 4]
  preset: [paper, literal]
