// Preloaded into every process that a test starts, so that none outlives a test run that was killed.
// The runner holds the other end of descriptor 3. Worker threads and grandchildren do not own it.
const { Socket } = process.getBuiltinModule('node:net');

if (process.getBuiltinModule('node:worker_threads').isMainThread && process.env.TEST_RUNNER_PID === `${process.ppid}`) {
  new Socket({ fd: 3, readable: true, writable: false })
    .on('close', () => process.kill(process.pid, 'SIGKILL'))
    .resume()
    .unref();
}
