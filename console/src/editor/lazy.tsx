import { Skeleton } from '@mantine/core';
import { lazy, Suspense, type ComponentType, type ReactNode } from 'react';

export type { Side } from './diff.js';

/** CodeMirror is half of the console's code, and most pages do without it. */
function onDemand<Props extends object>(load: () => Promise<ComponentType<Props>>): ComponentType<Props> {
  const Component = lazy(async () => ({ default: await load() })) as ComponentType<Props>;
  return (props): ReactNode => (
    <Suspense fallback={<Skeleton height={260} />}>
      <Component {...props} />
    </Suspense>
  );
}

export const Editor = onDemand(async () => (await import('./editor.js')).Editor);
export const Diff = onDemand(async () => (await import('./diff.js')).Diff);
