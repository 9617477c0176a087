import { ActionIcon, Code, CopyButton, Group, Paper, Stack, Text } from '@mantine/core';
import { Check, Copy } from 'lucide-react';
import type { ReactNode } from 'react';

interface Props {
  readonly title: string;
  readonly children?: ReactNode;
  /** A shell command that fills the page. */
  readonly command?: string;
}

export function Empty({ title, children, command }: Props): ReactNode {
  return (
    <Paper px="md" py={48}>
      <Stack align="center" gap="xs">
        <Text fw={600}>{title}</Text>
        <Text size="sm" c="dimmed" ta="center" maw={620} textWrap="balance" className="prose">
          {children}
        </Text>
        {command && (
          <Group gap={4} align="start" wrap="nowrap" maw="100%" mt="xs">
            <Code block p="md">
              {command}
            </Code>
            {/* Browsers offer the clipboard only over HTTPS and on loopback. */}
            {isSecureContext && (
              <CopyButton value={command}>
                {({ copied, copy }) => (
                  <ActionIcon variant="subtle" color="gray" onClick={copy} aria-label="Copy the command">
                    {copied ? <Check /> : <Copy />}
                  </ActionIcon>
                )}
              </CopyButton>
            )}
          </Group>
        )}
      </Stack>
    </Paper>
  );
}

/** `data` is curl's argument: the body, or `@file`. */
export function curlPut(path: string, data: string): string {
  return [
    `curl -X PUT ${quote(location.origin + path)}`,
    '-H "Authorization: Bearer $ZABRA_TOKEN"',
    `--data-binary ${quote(data)}`,
  ].join(' \\\n  ');
}

function quote(word: string): string {
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
