import type { Replica } from '#replica';
import type { Principal } from '#tree';
import type { Settings } from '../../settings/settings.js';
import type { ClientListeners } from '../network/client-listeners.js';
import { cons, dump, stat, wchc, wchp, wchs } from './client-reports.js';
import { conf, dirs, envi, mntr, srvr } from './server-reports.js';

const NOT_SERVING = 'This ZooKeeper instance is not currently serving requests\n';
const ANSWERED_WITHOUT_QUORUM = new Set(['ruok', 'isro', 'envi']);

/** The plain-text commands of the ZooKeeper port. They carry no credential, so only an address can vouch for one. */
export class FourLetterWords {
  /** Counts and states only. */
  private readonly forAnyone: ReadonlyMap<string, () => string>;
  private readonly forTrusted: ReadonlyMap<string, (asker: Principal) => string>;

  constructor(
    private readonly replica: Replica,
    private readonly settings: Settings,
    listeners: ClientListeners,
  ) {
    const reset = (what: string): string => {
      replica.clients.resetTraffic();
      return `${what} stats reset.\n`;
    };
    this.forAnyone = new Map([
      ['ruok', () => 'imok'],
      ['isro', () => (replica.uplink ? 'rw' : replica.clients.isReadOnly ? 'ro' : 'null')],
      ['srvr', () => srvr(replica)],
      ['mntr', () => mntr(replica)],
    ]);
    this.forTrusted = new Map<string, (asker: Principal) => string>([
      ['stat', () => stat(replica)],
      ['cons', () => cons(replica)],
      ['conf', () => conf(replica, settings, listeners.current)],
      ['envi', envi],
      ['dirs', () => dirs(settings)],
      ['wchs', () => wchs(replica)],
      ['wchc', (asker) => wchc(replica, asker)],
      ['wchp', (asker) => wchp(replica, asker)],
      ['dump', (asker) => dump(replica, asker)],
      ['srst', () => reset('Server')],
      ['crst', () => reset('Connection')],
    ]);
  }

  answer(word: string, address: string): string | null {
    const open = this.forAnyone.get(word);
    const guarded = this.forTrusted.get(word);
    if (!open && !guarded) return null;
    if (!this.isAllowed(word)) return `${word} is not executed because it is not in the whitelist.\n`;
    const { gatekeeper } = this.replica.application;
    if (this.replica.mode === 'looking' && !ANSWERED_WITHOUT_QUORUM.has(word)) return NOT_SERVING;
    if (!guarded) return open!();
    if (!gatekeeper.ready) return NOT_SERVING;
    const asker = gatekeeper.admit({ kind: 'address' }, address);
    return asker ? guarded(asker) : `${word} is not executed because ${address} is not in trustedNetworks.\n`;
  }

  private isAllowed(word: string): boolean {
    const { fourLetterWords, replica } = this.settings;
    return (
      fourLetterWords.has(word) || fourLetterWords.has('*') || (word === 'isro' && replica.clients.readOnlyModeEnabled)
    );
  }
}
