import '@mantine/core/styles.css';
import '@mantine/notifications/styles.css';
import './styles.css';
import { MantineProvider } from '@mantine/core';
import { Notifications } from '@mantine/notifications';
import { QueryClientProvider } from '@tanstack/react-query';
import { setNonce } from 'get-nonce';
import { LucideProvider } from 'lucide-react';
import { createRoot } from 'react-dom/client';
import { queryClient } from './api/query-client.js';
import { NONCE } from './nonce.js';
import { App } from './shell/app.js';
import { theme, themeVariables } from './shell/theme.js';

// The scroll lock behind dialogs adds a style tag of its own.
setNonce(NONCE);

createRoot(document.getElementById('root')!).render(
  <MantineProvider
    theme={theme}
    cssVariablesResolver={themeVariables}
    defaultColorScheme="auto"
    getStyleNonce={() => NONCE}
  >
    <LucideProvider size={16}>
      <QueryClientProvider client={queryClient}>
        <Notifications />
        <App />
      </QueryClientProvider>
    </LucideProvider>
  </MantineProvider>,
);
