import type { Options } from 'csv-stringify/sync';
import type { AuditEntry, AuditExportQuery } from '../audit.schemas.js';

export interface ExportFormat {
  readonly contentType: string;
  readonly start: string;
  lines(entries: AuditEntry[]): string;
}

// prettier-ignore
const COLUMNS = [
  'sequence', 'time', 'revision', 'actor', 'token', 'door', 'address', 'action', 'outcome', 'count',
  'target.kind', 'target.namespace', 'target.name', 'version', 'reason', 'detail',
  'before.text', 'before.base64', 'before.absent', 'after.text', 'after.base64', 'after.absent', 'hash',
];

// Every text is quoted, because where a spreadsheet splits at semicolons, a formula could begin after one.
const CSV: Options = { columns: COLUMNS, record_delimiter: 'windows', escape_formulas: true, quoted_string: true };

export async function exportFormat(name: AuditExportQuery['format']): Promise<ExportFormat> {
  if (name === 'jsonl') {
    const lines = (entries: AuditEntry[]): string => entries.map((entry) => `${JSON.stringify(entry)}\n`).join('');
    return { contentType: 'application/jsonl; charset=utf-8', start: '', lines };
  }
  const { stringify } = await import('csv-stringify/sync');
  return {
    contentType: 'text/csv; charset=utf-8',
    // Without a byte order mark, Excel does not read the file as UTF-8.
    start: `\uFEFF${COLUMNS.join()}\r\n`,
    lines: (entries) => stringify(entries, CSV),
  };
}
