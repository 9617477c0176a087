import { Body, Controller, Delete, Get, HttpCode, Param, Put } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import { GroupChange, GroupList, GroupName, GroupView } from '../auth.schemas.js';
import { CurrentCaller, type Caller } from '../caller.js';
import { Linearizable, Requires } from '../declarations.js';
import { Groups } from './groups.js';

const Name = (): ParameterDecorator => Param('name', { schema: GroupName });

@ApiTags('Access')
@Controller('v1/groups')
export class GroupsController {
  constructor(private readonly groups: Groups) {}

  @Get()
  @Requires('access:manage')
  @Linearizable()
  @ApiOperation({ summary: "List the provider's groups that have grants" })
  @ApiOkResponse({ standardSchema: GroupList })
  list(): GroupList {
    return { groups: this.groups.list() };
  }

  @Put(':name')
  @Requires('access:manage')
  @ApiOperation({ summary: "Set a group's grants" })
  @ApiOkResponse({ standardSchema: GroupView })
  async put(
    @Name() name: string,
    @Body({ schema: GroupChange }) { grants }: GroupChange,
    @CurrentCaller() { origin }: Caller,
  ): Promise<GroupView> {
    await this.groups.put({ name, grants }, origin);
    return { name, grants };
  }

  @Delete(':name')
  @Requires('access:manage')
  @HttpCode(204)
  @ApiOperation({ summary: "Take a group's grants away" })
  remove(@Name() name: string, @CurrentCaller() { origin }: Caller): Promise<void> {
    return this.groups.remove(name, origin);
  }
}
