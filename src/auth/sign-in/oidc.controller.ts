import { Controller, Get, Query, Req, Res } from '@nestjs/common';
import { ApiOperation, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { Problem } from '../../core/problem.js';
import { Public } from '../declarations.js';
import { Cookies, readCookie } from '../doors/cookies.js';
import { addressOf } from '../doors/http-caller.js';
import { OidcSignIn } from './oidc-sign-in.js';

const CONSOLE = '/console/';

// Anything else would make this an open redirect.
const ConsolePath = z
  .string()
  .max(1024)
  .regex(/^\/console\/[!-~]*$/)
  .catch(CONSOLE);

const StartQuery = z.object({ next: ConsolePath.describe("The console's page to land on") });

const Pending = z.object({ state: z.string(), nonce: z.string(), verifier: z.string(), next: ConsolePath });

/** A browser navigates to these routes, so a failure goes back to the console's sign-in page. */
async function redirect(reply: FastifyReply, destination: () => Promise<string>): Promise<void> {
  const url = await destination().catch((error: unknown) => {
    if (!(error instanceof Problem)) throw error;
    return `${CONSOLE}?${new URLSearchParams({ signInError: error.message }).toString()}`;
  });
  reply.redirect(url, 303);
}

@ApiTags('Sign-in')
@Controller('v1/auth/oidc')
export class OidcController {
  constructor(
    private readonly oidc: OidcSignIn,
    private readonly cookies: Cookies,
  ) {}

  @Get('start')
  @Public()
  @ApiOperation({ summary: 'Send the browser to the single sign-on provider', security: [] })
  start(
    @Query({ schema: StartQuery }) { next }: z.infer<typeof StartQuery>,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    return redirect(reply, async () => {
      const { url, challenge } = await this.oidc.begin();
      this.cookies.set(reply, 'zabra_oidc', new URLSearchParams({ ...challenge, next }).toString());
      return url;
    });
  }

  @Get('callback')
  @Public()
  @ApiOperation({ summary: 'Where the provider sends the browser back', security: [] })
  callback(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    return redirect(reply, async () => {
      const pending = Pending.safeParse(
        Object.fromEntries(new URLSearchParams(readCookie(request, 'zabra_oidc'))),
      ).data;
      if (!pending)
        throw new Problem('invalid', 'This sign-in took too long, or did not begin at publicUrl; try again');
      this.cookies.set(reply, 'zabra_oidc', null);
      const search = request.url.replace(/^[^?]*/, '');
      this.cookies.set(reply, 'zabra_login', await this.oidc.finish(search, pending, addressOf(request)));
      return pending.next;
    });
  }
}
