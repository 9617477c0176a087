import { createHmac, randomBytes } from 'node:crypto';
import type { Zxid } from '#base';

const SECRET_PREFIX = 'whsec_';

export interface Secrets {
  readonly current: string;
  /** The transaction that made `current`. Only the answer to that one shows it. */
  readonly revision: Zxid;
  readonly previous?: { readonly secret: string; readonly untilMs: number };
}

export const newSecret = (): string => SECRET_PREFIX + randomBytes(32).toString('base64');

/** The headers of Standard Webhooks. While a rotation's grace lasts there are two signatures. */
export function signatureHeaders(
  { current, previous }: Secrets,
  id: string,
  body: string,
  nowMs: number,
): Record<string, string> {
  const timestamp = String(Math.floor(nowMs / 1000));
  const signatures = [current, ...(previous && nowMs < previous.untilMs ? [previous.secret] : [])].map((secret) => {
    const key = Buffer.from(secret.slice(SECRET_PREFIX.length), 'base64');
    return `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')}`;
  });
  return { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': signatures.join(' ') };
}
