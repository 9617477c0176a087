import { readFileSync } from 'node:fs';
import { Properties } from 'properties-file/parser';
import { StartupError } from './startup-error.js';

/** One setting as someone wrote it. */
export interface Entry {
  readonly name: string;
  /** The name with the prefixes that it was written with. */
  readonly written: string;
  readonly value: string;
  /** Where it was written, for messages. */
  readonly origin: string;
}

const VARIABLE_PREFIX = 'ZABRA_';

/** `purpose` names the file in the message if it cannot be read. */
export function readSettingsFile(path: string, purpose: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new StartupError(`Cannot read ${purpose} ${path}: ${(error as Error).message.split(',')[0]}.`);
  }
}

export function readSettingsText(path: string, purpose: string): string {
  const content = new TextDecoder().decode(readSettingsFile(path, purpose));
  if (content.includes('\0')) throw new StartupError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  return content;
}

/** A comment in another encoding does no harm, but a path or a password would silently become another one. */
export function refuseMisdecoded(value: string, origin: string): void {
  if (value.includes('\uFFFD')) throw new StartupError(`${origin} is not UTF-8 text. Save the file as UTF-8.`);
}

/** JVM options may be pasted as they are: `-Dzookeeper.skipACL=yes` is `skipACL=yes`. */
function entry(name: string, value: string, origin: string, written = name.trim()): Entry {
  refuseMisdecoded(value, origin);
  return { name: name.trim().replace(/^(-D)?(zookeeper\.)?/, ''), written, value: value.trim(), origin };
}

function parseProperties(content: string, path: string): Properties {
  try {
    return new Properties(content);
  } catch (error) {
    throw new StartupError(`${path}: ${(error as Error).message}. A backslash in a value is written twice.`);
  }
}

export function entriesOfFile(path: string, purpose: string): Entry[] {
  return parseProperties(readSettingsText(path, purpose), path)
    .getProperties()
    .map(({ key, value, startingLineNumber }) => entry(key, value, `${path} line ${startingLineNumber}`))
    .filter(({ name, value }) => name !== '' || value !== '');
}

/** An empty variable counts as unset, which is how Compose and Helm pass on a missing one. */
export function entriesOfEnvironment(environment: NodeJS.ProcessEnv): Entry[] {
  return Object.entries(environment).flatMap(([variable, value]) => {
    if (!variable.startsWith(VARIABLE_PREFIX) || !value) return [];
    // Kubernetes sets ZABRA_CLIENT_PORT=tcp://... in every pod once a service is named zabra-client.
    if (value.startsWith('tcp://')) return [];
    const name = variable.slice(VARIABLE_PREFIX.length).replace(/^SERVER_(?=\d+$)/, 'server.');
    return entry(name, value, `the variable ${variable}`, variable);
  });
}

export function entriesOfDefinitions(definitions: readonly string[]): Entry[] {
  return definitions.map((definition) => {
    const at = definition.indexOf('=');
    if (at < 1) throw new StartupError(`-D${definition} has no value. Write -Dkey=value.`);
    return entry(definition.slice(0, at), definition.slice(at + 1), 'the command line');
  });
}
