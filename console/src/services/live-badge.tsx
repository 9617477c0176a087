import { Badge } from '@mantine/core';
import type { ReactNode } from 'react';

export function LiveBadge({ live }: { live: boolean }): ReactNode {
  return (
    <Badge variant="dot" color={live ? 'green' : 'gray'} radius="xl" fw={500}>
      {live ? 'Live' : 'Connecting'}
    </Badge>
  );
}
