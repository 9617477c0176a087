import { Injectable } from '@nestjs/common';
import type { Caller } from '../auth/index.js';
import { Resolver } from '../config/layers/resolver.js';
import { Problem, PROBLEM_STATUS } from '../core/problem.js';
import type { Interest } from './interest.js';

/** The member `application` of an event. */
export interface Settings {
  /** Shared by all who get the same settings. */
  readonly json: Buffer | string;
  /** The same for the same versions of the same keys. Null if `json` tells of a problem. */
  readonly tag: string | null;
}

/** The caller, with no right to secrets unless it asked for them. */
function readerOf({ caller, asksForSecrets }: Interest): Caller {
  const reader = Object.create(caller) as Caller;
  reader.may = (permission, target) =>
    (asksForSecrets || permission !== 'secrets:read') && caller.may(permission, target);
  reader.require = (permission, target) => {
    // Only a refusal goes to `require`, which remembers each success, and a stream may live for months.
    if (!caller.may(permission, target)) caller.require(permission, target);
    if (reader.may(permission, target)) return;
    const key = target?.name;
    throw new Problem('forbidden', `"${key}" is secret; add "secrets" to the query to be sent it`, { key });
  };
  return reader;
}

const mayPass = ({ kind }: Problem): boolean => kind === 'throttled' || PROBLEM_STATUS[kind] >= 500;

@Injectable()
export class SettingsSource {
  constructor(private readonly resolver: Resolver) {}

  /** The application's settings as they are at the moment of the call. Rejects if trying again may help. */
  async now(interest: Interest): Promise<Settings> {
    const { resolver } = this;
    const application = { namespace: interest.namespace, ...interest.application! };
    try {
      const reader = readerOf(interest);
      const { tag, body } = await resolver.resolve(application, resolver.settingsView, reader, interest.client);
      return { tag, json: body };
    } catch (error) {
      if (!(error instanceof Problem) || mayPass(error)) throw error;
      const problem = { ...error.extra, kind: error.kind, detail: error.message };
      return { tag: null, json: JSON.stringify({ problem }) };
    }
  }
}
