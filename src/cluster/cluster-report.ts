import { Injectable } from '@nestjs/common';
import { clusterIdOf } from '../auth/index.js';
import { Problem } from '../core/problem.js';
import { ZnodeStore, type MemberInfo } from '../core/znode-store.js';
import type { Cluster, ClusterMember } from './cluster.schemas.js';

type MemberState = Pick<ClusterMember, 'role' | 'epoch' | 'revision' | 'refusal'>;

const UNREACHABLE: MemberState = { role: 'unreachable', epoch: null, revision: null, refusal: null };

/** Asks every member how it is. It needs no quorum, because it is most wanted when there is none. */
@Injectable()
export class ClusterReport {
  private readonly askState: (memberId: number, input: null) => Promise<MemberState>;

  constructor(private readonly store: ZnodeStore) {
    this.askState = store.memberCall('cluster.member-state', () => {
      const { role, epoch, refusal } = store.status;
      return { role, epoch, revision: String(store.revision), refusal };
    });
  }

  async gather(): Promise<Cluster> {
    const { memberId: answeredBy, leaderId, epoch, members } = this.store.status;
    const described = await Promise.all(members.map((member) => this.describe(member)));
    const clusterId = clusterIdOf(this.store.tree);
    return { clusterId, answeredBy, leaderId, epoch, members: described.sort((a, b) => a.id - b.id) };
  }

  private async describe({ id, host, role }: MemberInfo): Promise<ClusterMember> {
    const state = await this.askState(id, null).catch((error: unknown) => {
      if (error instanceof Problem && error.kind === 'unavailable') return UNREACHABLE;
      throw error;
    });
    return { id, host, voting: role === 'participant', ...state };
  }
}
