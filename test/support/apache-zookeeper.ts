import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { eventually } from './eventually.js';
import type { ZooSettings } from './member.js';
import { Ports } from './ports.js';
import { connectWire } from './wire-client.js';

/** Filled by test/full/install.d/zookeeper.sh. */
const JARS = fileURLToPath(new URL('../../.cache/zookeeper/lib', import.meta.url));

export const ZOOKEEPER_CLASSPATH = join(JARS, '*');

export interface ApacheOptions {
  /** Keys of zoo.cfg. One that ZooKeeper does not know becomes the property `zookeeper.<key>`. */
  settings?: ZooSettings;
  /** Java system properties, for settings such as `jute.maxbuffer` that zoo.cfg cannot give. */
  properties?: ZooSettings;
  /** Runs as an ensemble of one, which has epochs where a standalone server has none. */
  quorum?: boolean;
}

const assignments = (settings: ZooSettings) => Object.entries(settings).map(([key, value]) => `${key}=${value}`);

/** A real, single Apache ZooKeeper on loopback, in a temporary folder. */
export class ApacheZooKeeper {
  /** Its snapshots and logs are in `version-2` here. */
  readonly dataDir = mkdtempSync(join(tmpdir(), 'zookeeper-'));
  readonly configFile = join(this.dataDir, 'zoo.cfg');
  clientPort = 0;
  output = '';
  private readonly ports = new Ports();
  private java!: ChildProcess;
  private exited!: Promise<unknown>;

  static async start({ settings, properties = {}, quorum }: ApacheOptions = {}): Promise<ApacheZooKeeper> {
    if (!existsSync(JARS)) throw new Error('Apache ZooKeeper is not installed: run test/full/install.sh');
    const server = new ApacheZooKeeper();
    const { dataDir, configFile } = server;
    const clientPort = (server.clientPort = await server.ports.take());
    const defaults = { tickTime: 2000, maxClientCnxns: 0, preAllocSize: 1024, 'admin.enableServer': false };
    if (quorum) Object.assign(defaults, await server.quorumSettings());
    const lines = assignments({ dataDir, clientPort, clientPortAddress: '127.0.0.1', ...defaults, ...settings });
    writeFileSync(configFile, lines.join('\n'));
    const defines = assignments({ 'org.slf4j.simpleLogger.defaultLogLevel': 'error', ...properties });
    server.java = spawn('java', [
      ...['-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-cp', ZOOKEEPER_CLASSPATH],
      ...defines.map((define) => `-D${define}`),
      ...[`org.apache.zookeeper.server.${quorum ? 'quorum.QuorumPeerMain' : 'ZooKeeperServerMain'}`, configFile],
    ]);
    for (const stream of [server.java.stdout!, server.java.stderr!])
      stream.on('data', (text) => (server.output += text));
    server.exited = once(server.java, 'close');
    try {
      await eventually(async () => {
        // It accepts connections before it serves, and may leave one of those unanswered for good.
        const probe = connect({ host: '127.0.0.1', port: clientPort, signal: AbortSignal.timeout(2000) });
        await (await connectWire(probe)).close();
      });
    } catch {
      await server.close();
      throw new Error(`Apache ZooKeeper did not start:\n${server.output}`);
    }
    return server;
  }

  /** Ends the process and keeps its files. */
  async kill(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    this.java.kill(signal);
    await this.exited;
  }

  async close(): Promise<void> {
    await this.kill();
    await this.ports.release();
    rmSync(this.dataDir, { recursive: true, force: true });
  }

  private async quorumSettings(): Promise<ZooSettings> {
    const port = await this.ports.take(2);
    writeFileSync(join(this.dataDir, 'myid'), '1');
    return { standaloneEnabled: false, initLimit: 10, syncLimit: 5, 'server.1': `127.0.0.1:${port}:${port + 1}` };
  }
}
