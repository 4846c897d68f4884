// Work for node's JIT, on two threads, between timers and a child process.
const { execFileSync } = require("child_process");
const { Worker, isMainThread, parentPort } = require("worker_threads");

function crunch(seed) {
	const seen = new Map();
	for (let i = 0; i < 1e7; i++) {
		seed = (seed * 48271) % 2147483647;
		seen.set(seed % 999, i);
	}
	return seen.get(1);
}

if (isMainThread) {
	new Worker(__filename).on("message", (theirs) => {
		setTimeout(() => console.log(theirs, ours, `${execFileSync("echo", ["done"])}`), 10);
	});
	const ours = crunch(1);
} else {
	parentPort.postMessage(crunch(2));
}
