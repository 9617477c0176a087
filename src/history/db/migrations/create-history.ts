import type { MigrationInterface, QueryRunner } from 'typeorm';

export class CreateHistory1798761600000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    const tables = {
      audit_entry: [
        '"sequence" integer PRIMARY KEY NOT NULL, "revision" integer NOT NULL, "timeMs" integer NOT NULL',
        '"body" text NOT NULL, "hash" text NOT NULL',
        '"beforeSalt" text, "afterSalt" text, "beforeValue" blob, "afterValue" blob',
      ],
      audit_span: ['"span" integer PRIMARY KEY NOT NULL, "earliestMs" integer NOT NULL, "latestMs" integer NOT NULL'],
      config_version: [
        '"sequence" integer PRIMARY KEY NOT NULL, "revision" integer NOT NULL, "timeMs" integer NOT NULL',
        '"namespace" text NOT NULL, "key" text NOT NULL, "version" integer NOT NULL',
        '"body" text NOT NULL, "salt" text, "value" blob',
      ],
      timeline_event: [
        '"sequence" integer PRIMARY KEY NOT NULL, "timeMs" integer NOT NULL',
        '"namespace" text NOT NULL, "service" text NOT NULL, "body" text NOT NULL',
      ],
      holding: ['"lineage" text PRIMARY KEY NOT NULL, "held" text NOT NULL'],
    };
    for (const [name, columns] of Object.entries(tables)) {
      await runner.query(`CREATE TABLE "${name}" (${columns.join(', ')})`);
    }
    await runner.query('CREATE INDEX "audit_by_revision" ON "audit_entry" ("revision")');
    await runner.query('CREATE INDEX "version_by_key" ON "config_version" ("namespace", "key", "version")');
    await runner.query('CREATE INDEX "version_by_revision" ON "config_version" ("namespace", "revision", "key")');
    await runner.query('CREATE INDEX "timeline_by_service" ON "timeline_event" ("namespace", "service")');
    // Only an inverted index: it keeps no text and no positions. TypeORM has no entity for a virtual table.
    await runner.query(
      `CREATE VIRTUAL TABLE "audit_index" USING fts5(terms, content='', contentless_delete=1, detail=none, tokenize=ascii)`,
    );
  }

  async down(runner: QueryRunner): Promise<void> {
    for (const name of ['audit_index', 'holding', 'timeline_event', 'config_version', 'audit_span', 'audit_entry']) {
      await runner.query(`DROP TABLE "${name}"`);
    }
  }
}
