import { isUtf8 } from 'node:buffer';
import { Injectable } from '@nestjs/common';
import type { Caller } from '../auth/index.js';
import { ConfigIndex } from '../config/config-index.js';
import { MEDIA_TYPES } from '../config/formats.js';
import { withJsonMember } from '../config/formats/json-bytes.js';
import { Resolver, type Application, type Resolved } from '../config/layers/resolver.js';
import { Problem } from '../core/problem.js';
import { Secrets } from '../secrets/secrets.js';
import { WorkerPool } from '../workers/worker-pool.js';
import type { MergedFormat } from './spring-path.js';
import type { SpringView } from './spring-task.js';

export interface SpringAnswer {
  readonly mediaType: string;
  readonly body: Buffer;
}

/** What Spring Cloud Config Server answers. Its clients do not say who they are, so they get stable versions. */
@Injectable()
export class SpringConfig {
  constructor(
    private readonly resolver: Resolver,
    private readonly index: ConfigIndex,
    private readonly secrets: Secrets,
    private readonly pool: WorkerPool,
  ) {}

  async environment(
    application: Application,
    label: string | null,
    withOrigins: boolean,
    caller: Caller,
  ): Promise<SpringAnswer> {
    const { namespace, applications, profiles } = application;
    const { tag, body } = await this.render(application, { kind: 'environment', namespace, withOrigins }, caller);
    const head = { name: applications.join(), profiles, label, version: tag, state: null };
    return { mediaType: MEDIA_TYPES.json, body: withJsonMember(head, 'propertySources', body) };
  }

  async merged(
    application: Application,
    format: MergedFormat,
    resolvePlaceholders: boolean,
    caller: Caller,
  ): Promise<SpringAnswer> {
    const { body } = await this.render(application, { kind: 'merged', format, resolvePlaceholders }, caller);
    return { mediaType: format === 'json' ? MEDIA_TYPES.json : MEDIA_TYPES.text, body };
  }

  /** From the highest layer that has it. */
  async file(
    application: Application,
    path: string,
    resolvePlaceholders: boolean,
    caller: Caller,
  ): Promise<SpringAnswer> {
    const ref = this.resolver
      .readableLayers(application, caller)
      .map((layer) => ({ namespace: application.namespace, key: `${layer}/${path}` }))
      .findLast((candidate) => this.index.record(candidate));
    if (!ref) throw new Problem('not-found', `No layer of "${application.applications.join()}" has "${path}"`);
    const record = this.index.record(ref)!;
    const value = this.secrets.reveal(caller, ref, this.index.state(ref, record));
    if (record.format === 'binary' || !isUtf8(value)) return { mediaType: MEDIA_TYPES.binary, body: value };
    if (!resolvePlaceholders || !value.includes('${')) return { mediaType: MEDIA_TYPES.text, body: value };
    const { body } = await this.render(application, { kind: 'file', key: ref.key }, caller);
    return { mediaType: MEDIA_TYPES.text, body };
  }

  private render(application: Application, view: SpringView, caller: Caller): Promise<Resolved> {
    return this.resolver.resolve(
      application,
      {
        id: JSON.stringify(view),
        render: (layered, options) => this.pool.run('renderForSpring', { ...layered, view }, options),
      },
      caller,
    );
  }
}
