import { randomInt } from 'node:crypto';
import { createServer, type Server } from 'node:net';

// Below the kernel's ephemeral range, so that no outgoing connection takes a port while its member is down.
const FIRST_PORT = 20_000;
const BLOCKS = 180;
const BLOCK_PORTS = 64;

function listen(port: number): Promise<Server | null> {
  return new Promise((resolve) => {
    const server = createServer().unref();
    server.on('error', () => resolve(null)).listen(port, '127.0.0.1', () => resolve(server));
  });
}

const close = (server: Server) => new Promise((resolve) => server.close(resolve));

/** Loopback ports that no other test run uses: listening on a block's first port claims the whole block. */
export class Ports {
  private readonly claims: Server[] = [];
  private next = 0;
  private end = 0;
  private taking: Promise<unknown> = Promise.resolve();

  /** Returns the first of `count` consecutive free ports. */
  take(count = 1): Promise<number> {
    return (this.taking = this.taking.then(() => this.find(count)));
  }

  async release(): Promise<void> {
    this.next = this.end;
    await Promise.all(this.claims.splice(0).map(close));
  }

  private async find(count: number): Promise<number> {
    for (let run = 0; ;) {
      if (this.next === this.end) {
        await this.claimBlock();
        run = 0;
      }
      const probe = await listen(this.next++);
      if (probe) await close(probe);
      run = probe ? run + 1 : 0;
      if (run === count) return this.next - count;
    }
  }

  private async claimBlock(): Promise<void> {
    const offset = randomInt(BLOCKS);
    for (let i = 0; i < BLOCKS; i++) {
      const first = FIRST_PORT + ((offset + i) % BLOCKS) * BLOCK_PORTS;
      const claim = await listen(first);
      if (!claim) continue;
      this.claims.push(claim);
      [this.next, this.end] = [first + 1, first + BLOCK_PORTS];
      return;
    }
    throw new Error('Every block of test ports is claimed');
  }
}
