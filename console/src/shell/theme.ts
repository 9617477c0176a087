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

/** Mantine's own secondary and error text is too faint to read at small sizes. */
export const themeVariables: CSSVariablesResolver = ({ colors }) => ({
  variables: {},
  light: { '--mantine-color-dimmed': '#626a73', '--mantine-color-error': colors.red[9] },
  dark: { '--mantine-color-dimmed': '#9c9c9c', '--mantine-color-error': colors.red[4] },
});
