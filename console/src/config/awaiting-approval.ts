import { notifications } from '@mantine/notifications';
import type { Outcome } from '../api/types.js';

export function showAwaitingApproval(key: string, { release }: Outcome): void {
  notifications.show({
    color: 'yellow',
    autoClose: false,
    title: 'Waiting for approval',
    message: `The namespace is protected. ${key} stays as it is until another person approves draft ${release}.`,
  });
}
