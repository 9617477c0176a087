# The job tests run on a real Redis.
command -v redis-server >/dev/null || debian redis-server
