/** Lets the style tags that Mantine and CodeMirror add pass the content security policy. */
export const NONCE = document.querySelector<HTMLMetaElement>('meta[property="csp-nonce"]')?.nonce ?? '';
