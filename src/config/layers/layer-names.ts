const SHARED = 'application';

export interface LayerChoice {
  /** Nearly always one; Spring can name several. Later ones win, as later profiles do. */
  readonly applications: readonly string[];
  readonly profiles: readonly string[];
}

/** The folders that hold an application's settings, lowest first and with no slash. */
export function layersOf({ applications, profiles }: LayerChoice): string[] {
  const lastFirst = [SHARED, ...applications.filter((application) => application !== SHARED)]
    .flatMap((application) => [application, ...profiles.map((profile) => `${application},${profile}`)])
    .reverse();
  return [...new Set(lastFirst)].reverse();
}
