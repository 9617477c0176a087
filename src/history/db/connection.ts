import Sqlite, { type Database, type Statement } from 'better-sqlite3';

/**
 * A read-only connection that prepares each statement once. It does without TypeORM, which would add a fifth of a
 * second to the first query and 25 MB to the process.
 */
export class ReadConnection {
  private readonly database: Database;
  private readonly statements = new Map<string, Statement>();

  constructor(file: string) {
    this.database = new Sqlite(file, { readonly: true });
  }

  get<Row>(sql: string, ...parameters: unknown[]): Row | undefined {
    return this.prepared(sql).get(...parameters) as Row | undefined;
  }

  all<Row>(sql: string, ...parameters: unknown[]): Row[] {
    return this.prepared(sql).all(...parameters) as Row[];
  }

  iterate<Row>(sql: string, ...parameters: unknown[]): Iterable<Row> {
    return this.prepared(sql).iterate(...parameters) as Iterable<Row>;
  }

  /** All that `read` asks sees the file at one moment, whatever the writer trims meanwhile. */
  atOneMoment<Result>(read: () => Result): Result {
    return this.database.transaction(read)();
  }

  close(): void {
    this.database.close();
  }

  private prepared(sql: string): Statement {
    const statement = this.statements.get(sql) ?? this.database.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }
}
