import { setTimeout as sleep } from 'node:timers/promises';
import { ErrorCode } from '#protocol';
import { eventually } from './eventually.js';
import type { Member } from './member.js';
import { connectWire } from './wire-client.js';

const PACE_MS = 5;

/** Creates children of one node without pause, on whichever member serves, and notes those that were acknowledged. */
export class SteadyWriter {
  readonly acknowledged: string[] = [];
  private attempts = 0;
  private stopped = false;
  private readonly running: Promise<unknown>;

  constructor(
    private readonly parent: string,
    private readonly members: () => Member[],
  ) {
    this.running = this.run().catch((error) => error);
  }

  /** Resolves once this many more writes have been acknowledged. */
  async progress(count = 20): Promise<void> {
    const wanted = this.acknowledged.length + count;
    await eventually(() => this.acknowledged.length >= wanted);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    const failure = await this.running;
    if (failure) throw failure;
  }

  private async run(): Promise<void> {
    for (let turn = 0; !this.stopped; turn++) {
      const members = this.members();
      try {
        if (members.length > 0) await this.writeThrough(members[turn % members.length]);
      } catch (error: any) {
        if (error.code !== ErrorCode.ConnectionLoss) throw error;
      }
      await sleep(PACE_MS);
    }
  }

  private async writeThrough(member: Member): Promise<void> {
    const client = await connectWire(member.clientPort);
    try {
      while (!this.stopped) {
        const name = `write-${this.attempts++}`;
        await client.create(`${this.parent}/${name}`, name);
        this.acknowledged.push(name);
        await sleep(PACE_MS);
      }
    } finally {
      await client.disconnect();
    }
  }
}
