import { expect } from '@jest/globals';
import Sqlite from 'better-sqlite3';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { runZabra, type HttpOptions, type Member } from '../../support/ensemble.js';

export const fileOf = (member: Member) => join(member.dataDir, 'zabra', 'history.sqlite');

export async function ok(member: Member, method: string, path: string, options?: HttpOptions) {
  const answer = await member.http(method, path, options);
  if (answer.status >= 300) throw new Error(`${method} ${path} gave ${answer.status}: ${answer.text}`);
  return answer;
}

export const publish = (member: Member, key: string, body: string | Buffer, namespace = 'default') =>
  ok(member, 'PUT', `/v1/config/${namespace}/${key}`, { body });

export async function publishMany(member: Member, key: string, times: number) {
  const revisions: string[] = [];
  for (let n = 1; n <= times; n++) revisions.push((await publish(member, key, `${key} ${n}`)).json.revision);
  return revisions;
}

export const configure = (member: Member, body: object) => ok(member, 'PATCH', '/v1/audit/settings', { body });

/** All matching entries, page by page. */
export async function entriesOf(member: Member, query = '', token?: string) {
  const entries = [];
  for (let cursor = ''; cursor !== null;) {
    const { json } = await ok(member, 'GET', `/v1/audit?limit=333&${query}${cursor}`, { token });
    entries.push(...json.entries);
    cursor = json.next && `&before=${json.next}`;
  }
  return entries;
}

export const cli = (member: Member, ...args: string[]) => runZabra(['audit', ...args, member.configFile]);

/** Runs one statement on a member's own file, past the server. */
export function sql(member: Member, statement: string, ...parameters: unknown[]): any[] {
  const database = new Sqlite(fileOf(member), { fileMustExist: true });
  try {
    const prepared = database.prepare(statement);
    return prepared.reader ? prepared.all(...parameters) : [prepared.run(...parameters)];
  } finally {
    database.close();
  }
}

/** Keeps the member's writer out until the returned function is called. */
export function lockFile(member: Member): () => void {
  const database = new Sqlite(fileOf(member), { fileMustExist: true });
  database.exec('BEGIN IMMEDIATE');
  return () => database.close();
}

export async function deleteFile(member: Member) {
  await member.kill();
  for (const end of ['', '-wal', '-shm']) rmSync(fileOf(member) + end, { force: true });
}

export const rowsOf = (member: Member) =>
  ['audit_entry', 'config_version', 'timeline_event'].map((table) =>
    JSON.stringify(sql(member, `SELECT * FROM ${table} ORDER BY sequence`)),
  );

export function expectSameFiles([first, ...others]: Member[]) {
  for (const other of others) expect(rowsOf(other)).toEqual(rowsOf(first));
}
