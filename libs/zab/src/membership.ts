export interface Member {
  readonly id: number;
  readonly host: string;
  readonly quorumPort: number;
  readonly electionPort: number;
  readonly role: 'participant' | 'observer';
  /** Where clients reach it, if its server line says. */
  readonly client: { readonly host: string; readonly port: number } | null;
}
