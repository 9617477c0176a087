import { X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { ConnectionOptions } from 'node:tls';
import { Agent, fetch, type Response } from 'undici';
import { localCredentialPath, type LocalCredentialFile } from '../auth/local-credential-file.js';

/** A member answered with a problem document. */
export class ApiError extends Error {
  override readonly name = 'ApiError';

  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

export interface CallOptions {
  /** Bytes are sent as they are, and anything else as JSON. */
  readonly body?: unknown;
  readonly signal?: AbortSignal;
}

function pinnedTo(certificate: string): ConnectionOptions {
  const expected = new X509Certificate(certificate).fingerprint256;
  return {
    ca: certificate,
    allowPartialTrustChain: true,
    checkServerIdentity: (_host, { fingerprint256 }) =>
      fingerprint256 === expected ? undefined : new Error("the certificate is not the member's"),
  };
}

/** Calls the HTTP API of the member that runs on a data folder, as an administrator. */
export class LocalClient {
  private connection: { readonly token: string; readonly agent: Agent } | undefined;

  /** `folder` is `Settings.dataDir`. */
  constructor(private readonly folder: string) {}

  /** Throws `ApiError` for any status of 400 or more. */
  async request(method: string, path: string, { body, signal }: CallOptions = {}): Promise<Response> {
    // Read each time, because a member that restarts writes a new one.
    const credential = await this.readCredential();
    const response = await fetch(credential.url + path, {
      method,
      signal,
      body: Buffer.isBuffer(body) ? body : JSON.stringify(body),
      headers: { authorization: `Bearer ${credential.token}` },
      dispatcher: this.agentFor(credential),
    }).catch((error: Error) => {
      const { message } = (error.cause as Error | undefined) ?? error;
      throw new Error(`The member of ${this.folder} does not answer at ${credential.url} (${message}). Is it running?`);
    });
    if (response.ok) return response;
    throw new ApiError(response.status, ((await response.json()) as { detail: string }).detail);
  }

  async json<Result>(method: string, path: string, options?: CallOptions): Promise<Result> {
    return (await (await this.request(method, path, options)).json()) as Result;
  }

  private agentFor({ token, certificate }: LocalCredentialFile): Agent {
    if (this.connection?.token !== token) {
      void this.connection?.agent.close();
      this.connection = { token, agent: new Agent(certificate ? { connect: pinnedTo(certificate) } : {}) };
    }
    return this.connection.agent;
  }

  private async readCredential(): Promise<LocalCredentialFile> {
    const path = localCredentialPath(this.folder);
    try {
      return JSON.parse(await readFile(path, 'utf8')) as LocalCredentialFile;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
      throw new Error(`No member has run on ${this.folder}. Start it, or name its zoo.cfg or its --data-dir.`, {
        cause: error,
      });
    }
  }
}
