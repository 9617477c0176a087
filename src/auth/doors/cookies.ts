import { Injectable } from '@nestjs/common';
import { parse, serialize } from 'cookie';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Settings } from '../../settings/settings.js';

export const LOGIN_LIFETIME_MS = 12 * 3600_000;

const COOKIES = {
  zabra_login: { path: '/v1', sameSite: 'strict', maxAge: LOGIN_LIFETIME_MS / 1000 },
  zabra_device: { path: '/v1/auth', sameSite: 'strict', maxAge: 365 * 24 * 3600 },
  // The browser comes back from the provider's site, and would withhold a strict cookie.
  zabra_oidc: { path: '/v1/auth/oidc', sameSite: 'lax', maxAge: 600 },
} as const;

type CookieName = keyof typeof COOKIES;

export const readCookie = ({ headers }: FastifyRequest, name: CookieName): string | undefined =>
  headers.cookie === undefined ? undefined : parse(headers.cookie)[name];

@Injectable()
export class Cookies {
  private readonly secure: boolean;

  constructor({ http, publicUrl }: Settings) {
    this.secure = http.tls !== null || (publicUrl?.startsWith('https:') ?? false);
  }

  /** A null value removes the cookie. */
  set(reply: FastifyReply, name: CookieName, value: string | null): void {
    const options = { ...COOKIES[name], httpOnly: true, secure: this.secure, ...(value === null && { maxAge: 0 }) };
    reply.header('set-cookie', serialize(name, value ?? '', options));
  }
}
