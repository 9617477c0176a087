import { Body, Controller, Delete, Get, Param, Put } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import { CurrentCaller, Linearizable, Requires, SignedIn, type Caller, type TargetOf } from '../auth/index.js';
import { ApiInput } from '../http/api-input.js';
import { ReadQuery, WriteHeaders, WriteQuery, Written } from '../http/common.schemas.js';
import { Namespaces } from './namespaces.js';
import { NamespaceDraft, NamespaceList, NamespacePath } from './namespaces.schemas.js';

export const theNamespace: TargetOf = ({ namespace }) => ({ namespace });

function maySee(caller: Caller, namespace: string): boolean {
  const target = { namespace, partly: true };
  return caller.may('config:read', target) || caller.may('service:read', target);
}

@ApiTags('namespaces')
@Controller('v1/namespaces')
export class NamespacesController {
  constructor(private readonly namespaces: Namespaces) {}

  @Get()
  @SignedIn()
  @Linearizable()
  @ApiOperation({ summary: 'List the namespaces in which the caller may read something' })
  @ApiInput({ query: ReadQuery })
  @ApiOkResponse({ standardSchema: NamespaceList })
  list(@CurrentCaller() caller: Caller): NamespaceList {
    return { namespaces: this.namespaces.list().filter(({ name }) => maySee(caller, name)) };
  }

  @Put(':namespace')
  @Requires('namespaces:manage', theNamespace)
  @ApiOperation({ summary: 'Create a namespace, or change its description' })
  @ApiInput({ query: WriteQuery, headers: WriteHeaders })
  @ApiOkResponse({ standardSchema: Written })
  async put(
    @Param({ schema: NamespacePath }) path: NamespacePath,
    @Body({ schema: NamespaceDraft }) draft: NamespaceDraft,
    @CurrentCaller() { origin }: Caller,
  ): Promise<Written> {
    const { revision } = await this.namespaces.put({ ...path, ...draft }, origin);
    return { revision: String(revision) };
  }

  @Delete(':namespace')
  @Requires('namespaces:manage', theNamespace)
  @ApiOperation({ summary: 'Delete a namespace that holds no key and no instance' })
  @ApiInput({ query: WriteQuery, headers: WriteHeaders })
  @ApiOkResponse({ standardSchema: Written })
  async delete(
    @Param({ schema: NamespacePath }) path: NamespacePath,
    @CurrentCaller() { origin }: Caller,
  ): Promise<Written> {
    const { revision } = await this.namespaces.delete(path, origin);
    return { revision: String(revision) };
  }
}
