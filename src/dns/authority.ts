import { Injectable } from '@nestjs/common';
import type { Question } from 'dns-packet';
import { Accounts } from '../auth/accounts.js';
import { clusterIdOf } from '../auth/index.js';
import { ANONYMOUS } from '../auth/records.js';
import type { Rights } from '../auth/rights.js';
import { accountKey } from '../auth/subject.js';
import { ZnodeStore } from '../core/znode-store.js';
import { Settings } from '../settings/settings.js';
import { Catalog } from './catalog.js';
import { RCODE, sizeOf, type Reply } from './messages.js';
import { parseName, type Name } from './names.js';
import { hostReply, serviceReply, soaRecord, type Frame } from './records.js';

export const REFUSED: Reply = { rcode: RCODE.Refused };

const TRANSFERS = ['AXFR', 'IXFR'];

/** Answers trusted clients' questions from this member's copy of the registry. It asks no other server anything. */
@Injectable()
export class Authority {
  /** The longest first, since one may lie within another. */
  private readonly domains: string[];

  constructor(
    private readonly store: ZnodeStore,
    private readonly settings: Settings,
    private readonly accounts: Accounts,
    private readonly catalog: Catalog,
  ) {
    this.domains = settings.values.dnsDomains.toSorted((a, b) => b.length - a.length);
  }

  /** `roomBytes` is for the reply's records. */
  answer({ name, type, class: recordClass }: Question, roomBytes: number): Reply {
    const lowerCase = name.toLowerCase();
    const domain = this.domains.find((domain) => lowerCase === domain || lowerCase.endsWith(`.${domain}`));
    if (domain === undefined || recordClass !== 'IN' || TRANSFERS.includes(type)) return REFUSED;
    // A member that has yet to hear of the cluster must not say that a service is gone.
    if (clusterIdOf(this.store.tree) === null) return { rcode: RCODE.ServFail };
    const rights = this.accounts.find(accountKey(ANONYMOUS))?.standing?.rights;
    if (!rights) return REFUSED;

    const { dnsDatacenter, dnsTtl: ttl, dnsRecordLimit } = this.settings.values;
    const frame = { name, domain, ttl, roomBytes, recordsMax: dnsRecordLimit || Infinity };
    const found = this.lookUp(parseName(lowerCase, domain, dnsDatacenter), type, frame, rights);
    if (found === 'missing') return this.soaReply(RCODE.NxDomain, 'authorities', frame);
    return found ?? this.soaReply(RCODE.NoError, 'authorities', frame);
  }

  /** Null if the name exists, with no record of this type. */
  private lookUp(name: Name, type: string, frame: Frame, rights: Rights): Reply | 'missing' | null {
    switch (name.kind) {
      case 'service': {
        const pools = this.catalog.find(name, rights);
        if (pools === 'refused') return REFUSED;
        return pools === 'missing' ? pools : serviceReply(pools, type, frame);
      }
      case 'address':
        return type === name.host.type || type === 'ANY' ? hostReply([name], frame) : null;
      case 'apex':
        return type === 'SOA' || type === 'ANY' ? this.soaReply(RCODE.NoError, 'answers', frame) : null;
      case 'branch':
        return null;
      case 'nothing':
        return 'missing';
    }
  }

  private soaReply(rcode: Reply['rcode'], section: 'answers' | 'authorities', frame: Frame): Reply {
    const records = [soaRecord(frame, Math.floor(Date.now() / 1000))];
    return sizeOf(records) > frame.roomBytes ? { rcode, truncated: true } : { rcode, [section]: records };
  }
}
