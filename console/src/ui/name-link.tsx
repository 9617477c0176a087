import { Anchor } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';

export function NameLink({ href, children }: { href: string; children: string }): ReactNode {
  return (
    <Anchor component={Link} href={href}>
      <span className="name">{children}</span>
    </Anchor>
  );
}
