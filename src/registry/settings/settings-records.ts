import { isDeepStrictEqual } from 'node:util';
import type { Transaction, TreeView } from '#tree';
import { readStored, writeStored } from '../../jobs/stored.js';
import { recordsOf } from '../instance-paths.js';
import type { ServicePath } from '../registry.schemas.js';
import { ServiceSettings } from './settings.schemas.js';

export const DEFAULT_SETTINGS = ServiceSettings.parse({});

const pathOf = ({ namespace, service }: ServicePath): string => `${recordsOf(namespace)}/settings/${service}`;

const SETTINGS_PATH = new RegExp(`^${pathOf({ namespace: '([^/]+)', service: '([^/]+)' })}$`);

/** The service whose settings lie at this path. */
export function settingsAt(path: string): ServicePath | null {
  const match = SETTINGS_PATH.exec(path);
  return match && { namespace: match[1]!, service: match[2]! };
}

export const readSettings = (tree: TreeView, service: ServicePath): ServiceSettings =>
  readStored(tree, pathOf(service)) ?? DEFAULT_SETTINGS;

export function writeSettings(transaction: Transaction, service: ServicePath, settings: ServiceSettings): void {
  if (isDeepStrictEqual(settings, DEFAULT_SETTINGS)) transaction.remove(pathOf(service));
  else writeStored(transaction, pathOf(service), settings);
}
