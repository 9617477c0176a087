import type { ByteWriter } from '#base';
import type { Session, SessionId } from './transaction.js';

export interface StoredSession {
  /** The part that features may see. */
  readonly session: Session;
  /** One character a byte. Null for a feature's session, which no ZooKeeper client can resume. */
  readonly password: string | null;
  /** The id that an imported session had in ZooKeeper, and by which its client still knows it. */
  readonly importedId: bigint | null;
}

export const withTimeout = (stored: StoredSession, timeoutMs: number): StoredSession => ({
  ...stored,
  session: { ...stored.session, timeoutMs },
});

export class Sessions {
  readonly byId = new Map<SessionId, StoredSession>();
  private readonly imported = new Map<bigint, SessionId>();

  put(stored: StoredSession): void {
    this.byId.set(stored.session.id, stored);
    if (stored.importedId !== null) this.imported.set(stored.importedId, stored.session.id);
  }

  remove(id: SessionId): void {
    const importedId = this.importedIdOf(id);
    if (importedId !== null) this.imported.delete(importedId);
    this.byId.delete(id);
  }

  fromWireId(wireId: Buffer): SessionId {
    const id = wireId.readBigInt64BE();
    return this.imported.get(id) ?? Number(id);
  }

  writeWireId(id: SessionId, out: ByteWriter): void {
    const importedId = this.importedIdOf(id);
    if (importedId === null) {
      out.long(id);
    } else {
      const at = out.claim(8);
      out.view.setBigInt64(at, importedId);
    }
  }

  private importedIdOf(id: SessionId): bigint | null {
    return this.imported.size === 0 ? null : (this.byId.get(id)?.importedId ?? null);
  }
}
