import * as client from 'openid-client';
import type { OidcSettings } from '../../settings/settings.js';

const TIMEOUT_SECONDS = 10;

/** What ties the provider's answer to the browser that asked. */
export interface Challenge {
  readonly state: string;
  readonly nonce: string;
  readonly verifier: string;
}

export type Claims = Readonly<Record<string, unknown>> & { readonly iss: string; readonly sub: string };

/** The authorization code flow with PKCE. Only loaded when someone uses single sign-on. */
export class OidcClient {
  private constructor(
    private readonly provider: client.Configuration,
    private readonly settings: OidcSettings,
    private readonly redirectUri: string,
  ) {}

  static async discover(settings: OidcSettings, redirectUri: string): Promise<OidcClient> {
    const { issuer, clientId, clientSecret } = settings;
    const authentication = clientSecret === null ? client.None() : client.ClientSecretBasic(clientSecret);
    const execute = [client.enableNonRepudiationChecks];
    if (issuer.startsWith('http:')) execute.push(client.allowInsecureRequests);
    const options = { execute, timeout: TIMEOUT_SECONDS };
    const provider = await client.discovery(new URL(issuer), clientId, undefined, authentication, options);
    return new OidcClient(provider, settings, redirectUri);
  }

  async begin(): Promise<{ url: string; challenge: Challenge }> {
    const [state, nonce, verifier] = [client.randomState(), client.randomNonce(), client.randomPKCECodeVerifier()];
    const url = client.buildAuthorizationUrl(this.provider, {
      redirect_uri: this.redirectUri,
      scope: [...new Set(['openid', ...this.settings.scopes])].join(' '),
      state,
      nonce,
      code_challenge: await client.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    });
    return { url: url.href, challenge: { state, nonce, verifier } };
  }

  /** `search` is the query string that the provider sent the browser back with. */
  async finish(search: string, { state, nonce, verifier }: Challenge): Promise<Claims> {
    const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
    const tokens = await client.authorizationCodeGrant(this.provider, new URL(this.redirectUri + search), checks);
    const claims = tokens.claims()!;
    const complete = this.settings.usernameClaim in claims && this.settings.groupsClaim in claims;
    if (complete || !this.provider.serverMetadata().userinfo_endpoint) return claims;
    return { ...(await client.fetchUserInfo(this.provider, tokens.access_token, claims.sub)), ...claims };
  }
}
