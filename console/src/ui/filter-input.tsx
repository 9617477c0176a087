import { TextInput, type TextInputProps } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';

const TYPING_PAUSE_MS = 250;

interface Props extends Omit<TextInputProps, 'value' | 'onChange'> {
  readonly value: string | undefined;
  readonly onChange: (value: string) => void;
}

/** Reports its text after a pause in typing, since each report changes the address and asks the server. */
export function FilterInput({ value = '', onChange, ...props }: Props): ReactNode {
  const [typed, setTyped] = useState<string | null>(null);
  const report = useDebouncedCallback((text: string) => {
    onChange(text);
    setTyped(null);
  }, TYPING_PAUSE_MS);
  return (
    <TextInput
      {...props}
      type={props.type ?? 'search'}
      value={typed ?? value}
      onChange={({ currentTarget }) => {
        setTyped(currentTarget.value);
        report(currentTarget.value);
      }}
    />
  );
}
