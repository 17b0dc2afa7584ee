const { Worker } = require("worker_threads");
const [mode, number] = require("fs").readFileSync("/dev/stdin", "utf8").split(" ");
const n = Number(number);
const descend = (depth) => (depth ? descend(depth - 1) + 1 : 0);

if (mode === "recurse") {
  console.log(descend(n));
} else if (mode === "threads") {
  const code = "require('worker_threads').parentPort.postMessage(require('worker_threads').workerData)";
  new Worker(code, { eval: true, workerData: n }).on("message", console.log);
} else if (mode === "allocate") {
  const blocks = [];
  while (blocks.length < n) blocks.push(new Array(1 << 17).fill(0.5));
  console.log(blocks.length);
} else {
  throw new Error("on purpose");
}
