import {
  ActionIcon,
  Alert,
  AppShell,
  Burger,
  Group,
  NavLink,
  Text,
  useComputedColorScheme,
  useMantineColorScheme,
} from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Boxes, Moon, ScrollText, SlidersHorizontal, Sun, TriangleAlert } from 'lucide-react';
import { useSyncExternalStore, type ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { connection } from '../api/read.js';
import { AccountMenu } from '../auth/account-menu.js';
import { linkTo, PATHS, useView } from './location.js';
import logo from './logo.svg';
import { useNamespaces } from './namespace.js';

const POLL_MS = 3000;

const SECTIONS = [
  { view: 'services', label: 'Services', icon: <Boxes /> },
  { view: 'keys', label: 'Config', icon: <SlidersHorizontal /> },
  { view: 'audit', label: 'Audit', icon: <ScrollText /> },
] as const;

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const [menuOpen, menu] = useDisclosure();
  const [path] = useLocation();
  const { namespace } = useView().parameters;
  const namespaces = useNamespaces(POLL_MS);
  return (
    <AppShell
      header={{ height: 52 }}
      navbar={{ width: 184, breakpoint: 'sm', collapsed: { mobile: !menuOpen } }}
      padding="lg"
    >
      <AppShell.Header>
        <Group h="100%" px="md" gap="xs" wrap="nowrap">
          <Burger opened={menuOpen} onClick={menu.toggle} hiddenFrom="sm" size="sm" aria-label="Menu" />
          <img src={logo} alt="" width={26} height={26} />
          <Text fw={700} size="lg" mr="auto">
            Zabra
          </Text>
          <ThemeSwitch />
          <AccountMenu />
        </Group>
      </AppShell.Header>
      <AppShell.Navbar p="xs">
        {SECTIONS.map(({ view, label, icon }) => (
          <NavLink
            key={view}
            component={Link}
            // In the audit a namespace is a filter, which would hide sign-ins and accounts.
            href={linkTo(view, { namespace: view === 'audit' ? null : namespace })}
            label={label}
            leftSection={icon}
            aria-current={path.startsWith(PATHS[view]) ? 'page' : undefined}
            onClick={menu.close}
            bdrs="md"
            fw={500}
          />
        ))}
      </AppShell.Navbar>
      <AppShell.Main>
        <ConnectionNotice />
        {namespaces.isFetched && children}
      </AppShell.Main>
    </AppShell>
  );
}

function ThemeSwitch(): ReactNode {
  const other = useComputedColorScheme() === 'dark' ? 'light' : 'dark';
  const { setColorScheme } = useMantineColorScheme();
  return (
    <ActionIcon
      variant="subtle"
      color="gray"
      size="lg"
      aria-label={`Use the ${other} theme`}
      onClick={() => setColorScheme(other)}
    >
      {other === 'dark' ? <Moon /> : <Sun />}
    </ActionIcon>
  );
}

const NOTICES = {
  stale: {
    color: 'yellow',
    title: 'No quorum',
    children:
      'You see this member’s own copy, which may be out of date. Changes are refused until most members are back.',
  },
  unreachable: {
    color: 'red',
    title: 'This member does not answer',
    children: 'You see what was last loaded. The page keeps trying, and every other member serves the console too.',
  },
};

function ConnectionNotice(): ReactNode {
  const state = useSyncExternalStore(connection.subscribe, connection.get);
  return state !== 'current' && <Alert {...NOTICES[state]} icon={<TriangleAlert />} maw={1400} mx="auto" mb="md" />;
}
