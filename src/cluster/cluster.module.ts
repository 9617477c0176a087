import { Module } from '@nestjs/common';
import { ClusterReport } from './cluster-report.js';
import { ClusterController } from './cluster.controller.js';

@Module({ controllers: [ClusterController], providers: [ClusterReport] })
export class ClusterModule {}
