/** Counts for the four-letter words. */
export class Traffic {
  received = 0;
  sent = 0;
  /** Requests that were answered; those served on arrival take no measurable time. */
  answered = 0;
  private waited = 0;
  private totalMs = 0;
  private leastMs = Infinity;
  maxLatencyMs = 0;
  lastLatencyMs = 0;

  get minLatencyMs(): number {
    return this.answered > this.waited || this.waited === 0 ? 0 : this.leastMs;
  }

  get averageLatencyMs(): number {
    return this.totalMs / Math.max(1, this.answered);
  }

  noteWait(latencyMs: number): void {
    this.waited++;
    this.lastLatencyMs = latencyMs;
    this.totalMs += latencyMs;
    if (latencyMs < this.leastMs) this.leastMs = latencyMs;
    if (latencyMs > this.maxLatencyMs) this.maxLatencyMs = latencyMs;
  }

  add(other: Traffic): this {
    this.received += other.received;
    this.sent += other.sent;
    this.answered += other.answered;
    this.waited += other.waited;
    this.totalMs += other.totalMs;
    this.leastMs = Math.min(this.leastMs, other.leastMs);
    this.maxLatencyMs = Math.max(this.maxLatencyMs, other.maxLatencyMs);
    return this;
  }
}
