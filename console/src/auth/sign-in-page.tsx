import { Alert, Button, Center, Divider, Paper, PasswordInput, Stack, Text, TextInput, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { useMutation, useQuery } from '@tanstack/react-query';
import { KeyRound } from 'lucide-react';
import type { ReactNode } from 'react';
import { json } from '../api/read.js';
import { api, request, withQuery, write } from '../api/request.js';
import type { Me, SignInMethods } from '../api/types.js';
import { useHasDrafts } from '../config/drafts.js';
import { useView } from '../shell/location.js';
import logo from '../shell/logo.svg';
import { Failure } from '../ui/loaded.js';
import { switchAccount } from './session.js';

/** Stands in for whatever view the address names, so that view follows the sign-in. */
export function SignInPage(): ReactNode {
  useDocumentTitle('Sign in · Zabra');
  const { parameters, linkWith, refine } = useView();
  const hasDrafts = useHasDrafts();
  const methods = useQuery({
    queryKey: ['sign-in-methods'],
    queryFn: () => json<SignInMethods>(request(api`/auth/methods`, {})),
  });
  const signIn = useMutation({
    mutationFn: (form: FormData) =>
      json<Me>(write('POST', api`/auth/sign-in`, { body: JSON.stringify(Object.fromEntries(form)) })),
    onSuccess: (me) => {
      refine({ signInError: null });
      switchAccount(me);
    },
    // The mutation holds the password.
    gcTime: 0,
  });
  const ssoError = parameters.signInError ? new Error(parameters.signInError) : null;

  return (
    <Center component="main" mih="90vh" p="md">
      <Stack w={380} align="stretch">
        <Stack align="center" gap="sm">
          <img src={logo} alt="" width={44} height={44} />
          <Title order={1} size="h3">
            Sign in to Zabra
          </Title>
        </Stack>
        {hasDrafts && <Alert color="blue">Your login has ended. Sign in again to go on with your unsaved text.</Alert>}
        <Failure title="Not signed in" error={signIn.error ?? ssoError} />
        <Paper
          component="form"
          p="lg"
          onSubmit={(event) => {
            event.preventDefault();
            signIn.mutate(new FormData(event.currentTarget));
          }}
        >
          <Stack>
            <TextInput
              name="username"
              label="Username"
              autoComplete="username"
              autoCapitalize="none"
              required
              withAsterisk={false}
              autoFocus
            />
            <PasswordInput
              name="password"
              label="Password"
              autoComplete="current-password"
              required
              withAsterisk={false}
            />
            <Button type="submit" loading={signIn.isPending}>
              Sign in
            </Button>
            {methods.data?.oidc && (
              <>
                <Divider label="or" />
                <Button
                  component="a"
                  href={withQuery(api`/auth/oidc/start`, { next: linkWith({ signInError: null }) })}
                  variant="default"
                  leftSection={<KeyRound />}
                >
                  Use single sign-on
                </Button>
              </>
            )}
          </Stack>
        </Paper>
        <Text size="xs" c="dimmed" ta="center" textWrap="balance">
          The administrator’s login was printed when the cluster first started.
        </Text>
      </Stack>
    </Center>
  );
}
