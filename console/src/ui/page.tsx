import { Anchor, Breadcrumbs, Group, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { Link } from 'wouter';

interface Props {
  readonly title: string;
  /** The list that this page belongs to. */
  readonly parent?: { readonly label: string; readonly href: string; readonly namespace: string };
  readonly badges?: ReactNode;
  readonly actions?: ReactNode;
  readonly children: ReactNode;
}

export function Page({ title, parent, badges, actions, children }: Props): ReactNode {
  useDocumentTitle(`${title} · Zabra`);
  return (
    <Stack maw={1400} mx="auto">
      <Stack gap={6}>
        {parent && (
          <Breadcrumbs fz="sm" separatorMargin={6}>
            <Anchor component={Link} href={parent.href}>
              {parent.label}
            </Anchor>
            <Text inherit c="dimmed">
              {parent.namespace}
            </Text>
          </Breadcrumbs>
        )}
        <Group justify="space-between" mih={36}>
          <Group gap="sm">
            <Title order={1} size="h3" className="prose" style={{ whiteSpace: 'pre-wrap' }}>
              {title}
            </Title>
            {badges}
          </Group>
          <Group gap="xs">{actions}</Group>
        </Group>
      </Stack>
      {children}
    </Stack>
  );
}
