import { digestIdentity } from '#protocol';
import type { Caller, Identity, Principal } from '#tree';
import type { Environment, Link } from '../environment.js';
import type { ClientOptions, Credential, Gatekeeper } from '../options.js';
import { STRANGER } from '../relay-format.js';
import { DigestMd5 } from './digest-md5.js';

const IDENTITIES_MAX = 128;
const CREDENTIAL_BYTES_MAX = 4096;
const STRANGER_ATTEMPTS_MAX = 256;

/** Who one connection has proved to be: identities for znode ACLs, and the account whose grants it has. */
export class Credentials {
  caller: Caller;
  /** Admitted as an account, with an identity of a required scheme if any is. */
  isAdmitted = false;
  private attempts = 0;
  private exchange: DigestMd5 | null = null;

  constructor(
    private readonly link: Link,
    private readonly options: ClientOptions,
    private readonly gatekeeper: Gatekeeper,
    private readonly environment: Environment,
  ) {
    this.caller = { identities: [{ scheme: 'ip', id: link.address }], address: link.address, principal: STRANGER };
  }

  get lacksRequiredScheme(): boolean {
    const { requiredSchemes } = this.options;
    return requiredSchemes.length > 0 && !this.caller.identities.some(({ scheme }) => requiredSchemes.includes(scheme));
  }

  get requiresSasl(): boolean {
    return this.options.requiredSchemes.includes('sasl');
  }

  /** Takes what the link itself proves: its address and its certificate. */
  begin(): void {
    this.admit({ kind: 'address' }, []);
    const name = this.link.certificateSubject;
    if (name !== null) this.admitVerified('x509', name);
  }

  /** The auth operation. A wrong digest password is merely another identity. */
  add(scheme: string | null, credential: Buffer | null): boolean {
    if (this.hasTriedEnough()) return false;
    if (scheme === 'ip' || scheme === 'x509') return this.caller.identities.some((held) => held.scheme === scheme);
    if (scheme !== 'digest' || !credential || credential.length > CREDENTIAL_BYTES_MAX) return false;
    const id = digestIdentity(credential);
    const [name = '', ...secret] = credential.toString().split(':');
    const identities: Identity[] = id === this.options.superDigest ? [SUPER] : [];
    this.admit({ kind: 'digest', name, secret: secret.join(':') }, [...identities, { scheme, id }]);
    return this.caller.identities.length <= IDENTITIES_MAX;
  }

  /** One step of SASL. Returns the token to answer with, or false if authentication has failed. */
  sasl(token: Buffer | null): Buffer | null | false {
    const { exchange, gatekeeper, environment } = this;
    const { saslUsers } = this.options;
    if (this.hasTriedEnough()) return false;
    if (!saslUsers) return null;
    this.exchange = exchange ? null : new DigestMd5(saslUsers, (count) => environment.randomBytes(count));
    if (!exchange) return this.exchange!.challenge;
    if (!token || !gatekeeper.mayTry(this.link.address)) return false;
    const verified = exchange.verify(token);
    if (verified) this.admitVerified('sasl', verified.user);
    else gatekeeper.failed(exchange.user, this.link.address);
    return verified ? verified.token : false;
  }

  /** Looks the account up again. False if it, or the credential used, is gone. */
  refresh(): boolean {
    const { principal: held } = this.caller;
    const principal = held === STRANGER ? held : this.gatekeeper.find(held.key);
    if (principal && principal !== held) this.become(principal, this.caller.identities);
    return principal !== null;
  }

  private hasTriedEnough(): boolean {
    return !this.isAdmitted && ++this.attempts > STRANGER_ATTEMPTS_MAX;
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
    const admitted = this.gatekeeper.admit(credential, address) ?? principal;
    if (admitted !== principal || added.length > 0) this.become(admitted, [...identities, ...added]);
  }

  private become(principal: Principal, identities: readonly Identity[]): void {
    this.caller = { identities, address: this.link.address, principal };
    this.isAdmitted = principal !== STRANGER && !this.lacksRequiredScheme;
  }
}

const SUPER: Identity = { scheme: 'super', id: '' };
