import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

const DEADLINE_MS = 90_000;

/**
 * Runs a client's program to its end, and returns the steps that it reported as `ok STEP`. When it prints `ask ACTION`,
 * the action is done to the servers, and then a line is sent to it.
 */
export async function runProgram(
  [command, ...args]: string[],
  actions: Record<string, () => Promise<unknown>>,
  env: NodeJS.ProcessEnv = {},
): Promise<string[]> {
  const child = spawn(command, args, { env: { ...process.env, ...env }, timeout: DEADLINE_MS, killSignal: 'SIGKILL' });
  const closed = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  child.stdin.on('error', () => {});
  const steps: string[] = [];
  try {
    for await (const line of createInterface(child.stdout)) {
      if (line.startsWith('ok ')) steps.push(line.slice(3));
      if (!line.startsWith('ask ')) continue;
      await actions[line.slice(4)]();
      child.stdin.write('done\n');
    }
    const [code, signal] = await closed;
    if (code !== 0) throw new Error(`${command} ended with ${code ?? signal}:\n${output.slice(-6000)}`);
    return steps;
  } finally {
    child.kill('SIGKILL');
  }
}
