import { applyDecorators } from '@nestjs/common';
import { ApiBody, ApiHeader, ApiParam, ApiQuery, type SchemaObject } from '@nestjs/swagger';
import { z, type ZodObject, type ZodType } from 'zod';

export interface RouteInput {
  readonly path?: ZodObject;
  readonly query?: ZodObject;
  readonly headers?: ZodObject;
  readonly body?: ZodType;
}

const jsonSchemaOf = (schema: ZodType): SchemaObject =>
  z.toJSONSchema(schema, { io: 'input', target: 'openapi-3.0' }) as SchemaObject;

function parametersOf(object?: ZodObject): { name: string; required: boolean; schema: SchemaObject }[] {
  if (!object) return [];
  const { properties = {}, required = [] } = jsonSchemaOf(object);
  return Object.entries(properties as Record<string, SchemaObject>).map(([name, { description, ...schema }]) => ({
    name,
    description,
    required: required.includes(name),
    schema,
  }));
}

/** Tells OpenAPI of the input that no parameter decorator declares, as on a `Direct` route. */
export const ApiInput = ({ path, query, headers, body }: RouteInput): MethodDecorator =>
  applyDecorators(
    ...parametersOf(path).map((parameter) => ApiParam(parameter)),
    ...parametersOf(query).map((parameter) => ApiQuery(parameter)),
    ...parametersOf(headers).map((parameter) => ApiHeader(parameter)),
    ...(body ? [ApiBody({ schema: jsonSchemaOf(body) })] : []),
  );
