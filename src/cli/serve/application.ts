import { setTimeout as sleep } from 'node:timers/promises';
import type { INestApplication, LoggerService } from '@nestjs/common';
import { AppModule } from '../../app.module.js';
import { Bootstrap } from '../../auth/bootstrap.js';
import { LocalCredential } from '../../auth/local-credential.js';
import { Problem } from '../../core/problem.js';
import { ZnodeStore } from '../../core/znode-store.js';
import { createHttpApplication } from '../../http/application.js';
import type { Settings } from '../../settings/settings.js';
import { localUrl, type Login } from './banner.js';

const RECHECK_MS = 100;

async function isWritable(store: ZnodeStore): Promise<boolean> {
  try {
    await store.confirm();
    return store.status.refusal === null;
  } catch (error) {
    if (error instanceof Problem) return false;
    throw error;
  }
}

/** The NestJS application of one member, with all its ports open. */
export class RunningMember {
  private constructor(private readonly application: INestApplication) {}

  static async start(settings: Settings, logger: LoggerService): Promise<RunningMember> {
    const application = await createHttpApplication(AppModule.of(settings), settings, { logger });
    await application.listen(settings.http.port, settings.http.host);
    await application.get(LocalCredential).publish(localUrl(settings));
    return new RunningMember(application);
  }

  /** Calls `announce` once a write would succeed, with the administrator's login if this member must show it. */
  async whenReady(announce: (login: Login | null) => void | Promise<void>): Promise<void> {
    const bootstrap = this.application.get(Bootstrap);
    const login = await bootstrap.ready();
    while (!(await isWritable(this.application.get(ZnodeStore)))) await sleep(RECHECK_MS);
    await announce(login);
    if (login) await bootstrap.shown();
  }

  close(): Promise<void> {
    return this.application.close();
  }
}
