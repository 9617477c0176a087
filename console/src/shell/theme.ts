import { Anchor, Badge, createTheme, Modal, Paper, Table, type CSSVariablesResolver } from '@mantine/core';

export const theme = createTheme({
  primaryColor: 'indigo',
  primaryShade: 8,
  defaultRadius: 'md',
  respectReducedMotion: true,
  components: {
    Anchor: Anchor.extend({ defaultProps: { inherit: true } }),
    Badge: Badge.extend({ defaultProps: { variant: 'light', radius: 'sm', tt: 'none', fw: 600, miw: 'max-content' } }),
    Modal: Modal.extend({
      defaultProps: { closeButtonProps: { 'aria-label': 'Close' } },
      styles: { title: { fontWeight: 600 } },
    }),
    Paper: Paper.extend({ defaultProps: { withBorder: true } }),
    Table: Table.extend({ defaultProps: { highlightOnHover: true, horizontalSpacing: 'md', verticalSpacing: 'xs' } }),
  },
});

/** Mantine's own secondary and tinted text is too faint at small sizes, and its dark tints too loud for a notice. */
export const themeVariables: CSSVariablesResolver = ({ colors }) => ({
  variables: {},
  light: {
    '--mantine-color-yellow-light-color': '#805500',
    '--mantine-color-orange-light-color': '#a33500',
    '--mantine-color-green-light-color': '#1b642c',
    '--mantine-color-dimmed': '#626a73',
    '--mantine-color-error': colors.red[9],
  },
  dark: {
    '--mantine-color-red-light': '#4a2022',
    '--mantine-color-orange-light': '#4a2a16',
    '--mantine-color-yellow-light': '#453611',
    '--mantine-color-dimmed': '#9c9c9c',
    '--mantine-color-error': colors.red[4],
  },
});
