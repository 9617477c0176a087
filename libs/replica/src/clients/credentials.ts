import { digestIdentity } from '#protocol';
import type { Caller, Identity, Principal } from '#tree';
import type { Link } from '../environment.js';
import type { ClientOptions, Credential, Gatekeeper } from '../options.js';
import { STRANGER } from '../relay-format.js';
import { DigestMd5 } from './digest-md5.js';

const IDENTITIES_MAX = 128;
const CREDENTIAL_BYTES_MAX = 4096;

/** Who one connection has proved to be: identities for znode ACLs, and the account whose grants it has. */
export class Credentials {
  caller: Caller;
  /** Admitted as an account, with an identity of a required scheme if any is. */
  isAdmitted = false;
  private exchange: DigestMd5 | null = null;

  constructor(
    private readonly link: Link,
    private readonly options: ClientOptions,
    private readonly gatekeeper: Gatekeeper,
  ) {
    this.caller = { identities: [{ scheme: 'ip', id: link.address }], address: link.address, principal: STRANGER };
  }

  get lacksRequiredScheme(): boolean {
    const { requiredSchemes } = this.options;
    return requiredSchemes.length > 0 && !this.caller.identities.some(({ scheme }) => requiredSchemes.includes(scheme));
  }

  /** Takes what the link itself proves: its address and its certificate. */
  begin(): void {
    this.admit({ kind: 'address' }, []);
    const name = this.link.certificateSubject;
    if (name !== null) this.admitVerified('x509', name);
  }

  /** The auth operation. A wrong digest password is merely another identity. */
  add(scheme: string | null, credential: Buffer | null): boolean {
    if (scheme === 'ip' || scheme === 'x509') return this.caller.identities.some((held) => held.scheme === scheme);
    if (scheme !== 'digest' || !credential || credential.length > CREDENTIAL_BYTES_MAX) return false;
    const id = digestIdentity(credential);
    const [name = '', ...secret] = credential.toString().split(':');
    const identities: Identity[] = id === this.options.superDigest ? [SUPER] : [];
    this.admit({ kind: 'digest', name, secret: secret.join(':') }, [...identities, { scheme, id }]);
    return this.caller.identities.length <= IDENTITIES_MAX;
  }

  /** One step of SASL. Returns the token to answer with, or false if authentication has failed. */
  sasl(token: Buffer | null, randomBytes: (count: number) => Buffer): Buffer | null | false {
    const { saslUsers } = this.options;
    if (!saslUsers) return null;
    if (!this.exchange) return (this.exchange = new DigestMd5(saslUsers, randomBytes)).challenge;
    const verified = token && this.exchange.verify(token);
    this.exchange = null;
    if (verified) this.admitVerified('sasl', verified.user);
    return verified ? verified.token : false;
  }

  /** Looks the account up again. False if it, or the credential used, is gone. */
  refresh(): boolean {
    const { principal: held } = this.caller;
    const principal = held === STRANGER ? held : this.gatekeeper.find(held.key);
    if (principal && principal !== held) this.become(principal, this.caller.identities);
    return principal !== null;
  }

  private admitVerified(scheme: 'sasl' | 'x509', name: string): void {
    const isSuper = this.options.superUsers[scheme].includes(name);
    this.admit({ kind: scheme, name }, [{ scheme, id: name }, ...(isSuper ? [SUPER] : [])]);
  }

  private admit(credential: Credential, proved: readonly Identity[]): void {
    const { identities, principal, address } = this.caller;
    const added = proved.filter(
      ({ scheme, id }) => !identities.some((held) => held.scheme === scheme && held.id === id),
    );
    this.become(this.gatekeeper.admit(credential, address) ?? principal, [...identities, ...added]);
  }

  private become(principal: Principal, identities: readonly Identity[]): void {
    this.caller = { identities, address: this.link.address, principal };
    this.isAdmitted = principal !== STRANGER && !this.lacksRequiredScheme;
  }
}

const SUPER: Identity = { scheme: 'super', id: '' };
