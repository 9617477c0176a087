import { Controller, Get } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import { PermissionTable } from '../auth.schemas.js';
import { SignedIn } from '../declarations.js';
import { HttpGuard } from '../doors/http-guard.js';
import { ROLES } from '../permissions.js';

@ApiTags('Access')
@Controller('v1/permissions')
export class PermissionsController {
  constructor(private readonly guard: HttpGuard) {}

  @Get()
  @SignedIn()
  @ApiOperation({ summary: 'List what each role holds and what each route requires' })
  @ApiOkResponse({ standardSchema: PermissionTable })
  table(): PermissionTable {
    return { roles: ROLES, routes: this.guard.routes };
  }
}
