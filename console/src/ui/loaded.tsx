import { Alert, Button, Center, Loader, Stack } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { hasStatus } from '../api/request.js';

interface Props<Data> {
  readonly query: UseQueryResult<Data>;
  readonly children: (data: Data) => ReactNode;
}

/** A failed reload leaves the last answer on the page, unless the reader may no longer see it. */
export function Loaded<Data>({ query, children }: Props<Data>): ReactNode {
  const { data, error } = query;
  if (hasStatus(error, 403)) return <Failure title="Your role does not allow this" error={error} />;
  if (data === undefined && !error) {
    return (
      <Center p="xl">
        <Loader size="sm" role="status" aria-label="Loading" />
      </Center>
    );
  }
  // The shell already says when the member is unreachable.
  const explained = data !== undefined && hasStatus(error, 0);
  return (
    <>
      {!explained && (
        <Failure title={data === undefined ? 'Could not load this' : 'Could not refresh this'} error={error}>
          <Button size="xs" variant="default" loading={query.isFetching} onClick={() => void query.refetch()}>
            Try again
          </Button>
        </Failure>
      )}
      {data !== undefined && children(data)}
    </>
  );
}

export function Failure({
  title,
  error,
  children,
}: {
  title: string;
  error: Error | null;
  children?: ReactNode;
}): ReactNode {
  if (!error) return null;
  return (
    <Alert color="red" icon={<CircleAlert />} title={title}>
      <Stack gap="xs" align="start" className="prose">
        {error.message}
        {children}
      </Stack>
    </Alert>
  );
}
