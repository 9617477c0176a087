# Three members. The two secrets are yours to generate, once:
#   echo "ZABRA_CLUSTER_SECRET=$(openssl rand -hex 24)" > docker/.env
#   openssl rand -base64 32 > docker/secret.key
#   docker compose -f docker/compose.yaml up --build
name: zabra

x-member: &member
  build:
    context: ..
    dockerfile: docker/Dockerfile
  restart: unless-stopped
  stop_grace_period: 15s
  secrets: [master-key]
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

x-settings: &settings
  ZABRA_SERVER_1: zabra-1:2888:3888
  ZABRA_SERVER_2: zabra-2:2888:3888
  ZABRA_SERVER_3: zabra-3:2888:3888
  ZABRA_CLUSTER_SECRET: ${ZABRA_CLUSTER_SECRET:?set it to a random secret of 16 characters or more}
  ZABRA_SECRET_KEY_FILE: /run/secrets/master-key
  ZABRA_TRUSTED_NETWORKS: ${ZABRA_TRUSTED_NETWORKS:-}
  ZABRA_ADMIN_TOKEN: ${ZABRA_ADMIN_TOKEN:-}

services:
  zabra-1:
    <<: *member
    environment: { <<: *settings, ZABRA_MYID: 1 }
    ports: ['127.0.0.1:2181:2181', '127.0.0.1:8181:8181']
    volumes: ['data-1:/data']
  zabra-2:
    <<: *member
    environment: { <<: *settings, ZABRA_MYID: 2 }
    ports: ['127.0.0.1:2182:2181', '127.0.0.1:8182:8181']
    volumes: ['data-2:/data']
  zabra-3:
    <<: *member
    environment: { <<: *settings, ZABRA_MYID: 3 }
    ports: ['127.0.0.1:2183:2181', '127.0.0.1:8183:8181']
    volumes: ['data-3:/data']

secrets:
  master-key:
    file: ./secret.key

volumes:
  data-1:
  data-2:
  data-3:
