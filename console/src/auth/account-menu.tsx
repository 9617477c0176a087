import { Button, Menu } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { useMutation } from '@tanstack/react-query';
import { ChevronDown, CircleUser, LogOut } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, write } from '../api/request.js';
import { discardAllDrafts, useHasDrafts } from '../config/drafts.js';
import { switchAccount, useMe } from './session.js';

export function AccountMenu(): ReactNode {
  const { name, grants } = useMe();
  const hasDrafts = useHasDrafts();
  const signOut = useMutation({
    mutationFn: () => write('POST', api`/auth/sign-out`),
    onSuccess: () => {
      discardAllDrafts();
      switchAccount(null);
    },
    onError: ({ message }) => notifications.show({ color: 'red', title: 'Still signed in', message }),
  });
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <Button
          variant="subtle"
          color="gray"
          maw={260}
          px="xs"
          leftSection={<CircleUser />}
          rightSection={<ChevronDown />}
        >
          {name}
        </Button>
      </Menu.Target>
      <Menu.Dropdown miw={180}>
        <Menu.Label>Roles: {[...new Set(grants.map(({ role }) => role))].join(', ') || 'none'}</Menu.Label>
        <Menu.Item leftSection={<LogOut />} color={hasDrafts ? 'red' : undefined} onClick={() => signOut.mutate()}>
          {hasDrafts ? 'Sign out and discard unsaved text' : 'Sign out'}
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
