import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { linkTo } from '../shell/location.js';
import { useNamespace } from '../shell/namespace.js';
import { Page } from '../ui/page.js';
import { DraftForm } from './draft-form.js';
import { NEW_KEY } from './drafts.js';

export function NewKeyPage(): ReactNode {
  const namespace = useNamespace();
  return (
    <Page title="New key" parent={{ label: 'Config', href: linkTo('keys', { namespace }), namespace }}>
      <DraftForm
        namespace={namespace}
        slot={NEW_KEY}
        current={null}
        onPublished={(key) => navigate(linkTo('key', { namespace, key }), { replace: true })}
      />
    </Page>
  );
}
