import type { ReactNode } from 'react';
import { api } from '../api/request.js';
import { curlPut, Empty } from '../ui/empty.js';

interface Props {
  readonly title: string;
  readonly namespace: string;
  readonly service: string;
}

export function NoInstances({ title, namespace, service }: Props): ReactNode {
  const command = curlPut(api`/services/${namespace}/${service}/instance-1`, '{"address": "10.0.0.5", "port": 8080}');
  return (
    <Empty title={title} command={command}>
      Register an instance and it appears here. Repeat the call within 15 seconds to keep it registered.
    </Empty>
  );
}
