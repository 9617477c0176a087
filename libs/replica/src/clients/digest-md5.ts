import { createHash, timingSafeEqual } from 'node:crypto';

const REALM = 'zk-sasl-md5';
const RESPONSE_BYTES_MAX = 4096;
const DIRECTIVE = /(?<![a-z-])([a-z-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^,\s]*))/gi;

const md5 = (...parts: (string | Buffer)[]): Buffer =>
  parts.reduce((hash, part) => hash.update(part), createHash('md5')).digest();

/** RFC 2831 hashes a name or password as ISO 8859-1 if that can hold it, as Java does. Cyrus SASL does the same. */
const narrowed = (text: string): Buffer => Buffer.from(text, /^[\0-\xff]*$/.test(text) ? 'latin1' : 'utf8');

/** The server's side of one SASL DIGEST-MD5 exchange (RFC 2831), for authentication only. */
export class DigestMd5 {
  /** Whom the client claimed to be. */
  user = '';
  private readonly nonce: string;

  constructor(
    private readonly passwords: ReadonlyMap<string, string>,
    randomBytes: (count: number) => Buffer,
  ) {
    this.nonce = randomBytes(30).toString('base64');
  }

  get challenge(): Buffer {
    return Buffer.from(`realm="${REALM}",nonce="${this.nonce}",charset=utf-8,algorithm=md5-sess`);
  }

  /** The user, and the token that proves the server knows the password too; null if the response is wrong. */
  verify(response: Buffer): { user: string; token: Buffer } | null {
    if (response.length > RESPONSE_BYTES_MAX) return null;
    const fields = new Map<string, string>();
    for (const [, name = '', quoted, bare = ''] of response.toString().matchAll(DIRECTIVE)) {
      fields.set(name.toLowerCase(), quoted?.replace(/\\(.)/g, '$1') ?? bare);
    }
    const field = (name: string, otherwise = ''): string => fields.get(name) ?? otherwise;
    const user = (this.user = field('username'));
    const password = this.passwords.get(user);
    const isWellFormed = field('nonce') === this.nonce && field('nc') === '00000001' && field('qop', 'auth') === 'auth';
    if (password === undefined || !isWellFormed || field('authzid', user) !== user) return null;

    const secret = md5(narrowed(user), ':', narrowed(field('realm')), ':', narrowed(password));
    const actingAs = fields.has('authzid') ? `:${user}` : '';
    const session = md5(secret, `:${this.nonce}:${field('cnonce')}${actingAs}`).toString('hex');
    const sign = (method: string): string => {
      const target = md5(`${method}:${field('digest-uri')}`).toString('hex');
      return md5(`${session}:${this.nonce}:00000001:${field('cnonce')}:auth:${target}`).toString('hex');
    };
    if (!timingSafeEqual(md5(sign('AUTHENTICATE')), md5(field('response')))) return null;
    return { user, token: Buffer.from(`rspauth=${sign('')}`) };
  }
}
