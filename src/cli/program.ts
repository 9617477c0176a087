import { Command } from 'commander';
import { manifest } from '../manifest.js';
import { explain } from './explain.js';

interface CommandFile {
  /** Adds the arguments, options, subcommands and action. Anything heavy is imported inside the action. */
  define(command: Command): void;
}

/** Only the file of the command that is run gets loaded. */
const COMMANDS: Record<string, [summary: string, load: () => Promise<CommandFile>]> = {
  serve: ['run a member in the foreground', () => import('./commands/serve.js')],
  status: ['show the members and their roles', () => import('./commands/status.js')],
  config: ['import and export config', () => import('./commands/config.js')],
  import: ["load another store's data into an empty member", () => import('./commands/import.js')],
  audit: ['verify the history on all members', () => import('./commands/audit.js')],
  secrets: ['show and rotate the keys of config secrets', () => import('./commands/secrets.js')],
  'recover-login': ['give an administrator a new password', () => import('./commands/recover-login.js')],
  worker: ['run jobs from Redis', () => import('./commands/worker.js')],
};

export async function runProgram(argv: readonly string[]): Promise<void> {
  const program = new Command('zabra')
    .description('A service registry and config center that speaks ZooKeeper')
    .version(manifest.version)
    .enablePositionalOptions();
  const wanted = argv[2] === 'help' ? argv[3] : argv[2];
  try {
    for (const [name, [summary, load]] of Object.entries(COMMANDS)) {
      const command = program.command(name).description(summary);
      if (name === wanted) (await load()).define(command);
    }
    await program.parseAsync(argv);
  } catch (error) {
    console.error(`zabra: ${explain(error)}`);
    process.exit(1);
  }
}
