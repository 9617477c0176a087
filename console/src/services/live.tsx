import { Badge } from '@mantine/core';
import type { ReactNode } from 'react';

/** The stream tells only of instances that are fit for traffic, and ends without a quorum. A slow poll covers the rest. */
export const POLL_MS = 10_000;

export function LiveBadge({ live }: { live: boolean }): ReactNode {
  return (
    <Badge variant="dot" color={live ? 'green' : 'gray'} radius="xl" fw={500}>
      {live ? 'Live' : 'Connecting'}
    </Badge>
  );
}
