/** One way in which a connection has proved who it is, as znode ACLs name it. `super` passes every ACL. */
export interface Identity {
  readonly scheme: 'ip' | 'digest' | 'sasl' | 'x509' | 'super';
  readonly id: string;
}

/** The account that a connection acts as. Its answers follow the account's grants as they change. */
export interface Principal {
  /** Names the account and the credential, so that the leader can find the same principal. */
  readonly key: string;
  readonly name: string;
  /** Asked for every request, before the znode's ACL, so it must be quick. */
  mayRead(path: string): boolean;
  mayWrite(path: string): boolean;
  /** Whether the account may write below `path`. It may then check that the node exists, and create it empty. */
  leadsTo(path: string): boolean;
}

export interface Caller {
  readonly identities: readonly Identity[];
  /** The client's IP address. */
  readonly address: string;
  readonly principal: Principal;
}
