import type { ReactNode } from 'react';
import { Redirect, Route, Switch } from 'wouter';
import { AuditPage } from '../audit/audit-page.js';
import { MeContext, useSession } from '../auth/session.js';
import { SignInPage } from '../auth/sign-in-page.js';
import { KeyPage } from '../config/key-page.js';
import { KeysPage } from '../config/keys-page.js';
import { NewKeyPage } from '../config/new-key-page.js';
import { ServicePage } from '../services/service-page.js';
import { ServicesPage } from '../services/services-page.js';
import { Empty } from '../ui/empty.js';
import { Loaded } from '../ui/loaded.js';
import { Page } from '../ui/page.js';
import { PATHS, useView } from './location.js';
import { useNamespace } from './namespace.js';
import { Shell } from './shell.js';

export function App(): ReactNode {
  const session = useSession();
  const me = session.data;
  if (me === undefined) return <Loaded query={session}>{() => null}</Loaded>;
  if (me === null) return <SignInPage />;
  return (
    <MeContext value={me}>
      <Shell>
        <Views />
      </Shell>
    </MeContext>
  );
}

function Views(): ReactNode {
  const { key, service } = useView().parameters;
  const namespace = useNamespace();
  return (
    <Switch key={namespace}>
      <Route path="/console">
        <Redirect to={PATHS.services} replace />
      </Route>
      <Route path={PATHS.services} component={ServicesPage} />
      {service && (
        <Route path={PATHS.service}>
          <ServicePage key={service} service={service} />
        </Route>
      )}
      <Route path={PATHS.keys} component={KeysPage} />
      <Route path={PATHS.newKey} component={NewKeyPage} />
      {key && (
        <Route path={PATHS.key}>
          <KeyPage key={key} name={key} />
        </Route>
      )}
      <Route path={PATHS.audit} component={AuditPage} />
      <Route>
        <Page title="Not found">
          <Empty title="The console has no such page">Check the link, or pick a page from the menu.</Empty>
        </Page>
      </Route>
    </Switch>
  );
}
