/**
 * A transaction is a list of steps, each this byte and then the fields named here. `Edits` writes them and `Applier`
 * reads them. Logs hold these numbers, so a changed layout takes a new one.
 *
 * `answer` is the opcode whose reply the step gives, or `NO_ANSWER`.
 */
export const Step = {
  /** error int. Alone in its transaction. */
  Refusal: 1,
  /** answer byte, path, data, ACL key, kind byte, and unless it is persistent: lease long */
  Create: 2,
  /** answer byte, path */
  Delete: 3,
  /** answer byte, path, data, new version int */
  SetData: 4,
  /** answer byte, path, ACL key */
  SetAcl: 5,
  /** answer byte. A version check that held. */
  Check: 6,
  /** The answers up to `MultiEnd` are entries of one reply. */
  MultiStart: 7,
  MultiEnd: 8,
  /** operations int, the failed one's index int, its error int. Alone in its transaction. */
  MultiRefusal: 9,
  /** timeout int, owner, password */
  OpenSession: 10,
  /** session long, timeout int */
  ResumeSession: 11,
  /** session long. Its ephemeral nodes go with it, so that the step is small however many there are. */
  CloseSession: 12,
  /** topic, text */
  Note: 13,
  /** path, data. Rewrites a quota's usage node, with no new version and no event. */
  QuotaUsage: 14,
} as const;
export type Step = (typeof Step)[keyof typeof Step];

export const NO_ANSWER = 0;
