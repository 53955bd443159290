# Adds jamwatch to srsran/oran-sc-ric. In that repository's folder:
#   export JAMWATCH_TOKEN=$(openssl rand -hex 24)
#   docker compose -f docker-compose.yml -f PATH/TO/deploy/oran-sc-ric.compose.yaml up
services:
  # Its static routes send indications to this service's address, which jamwatch takes over.
  python_xapp_runner:
    profiles: [examples]

  jamwatch:
    image: jamwatch:0.1.0
    read_only: true
    restart: unless-stopped
    environment:
      JAMWATCH_RIC__PLATFORM: oran-sc-ric
      JAMWATCH_RIC__HOST: ${XAPP_PY_RUNNER_IP:-10.0.2.20}
      JAMWATCH_API__WRITE_TOKEN: ${JAMWATCH_TOKEN:?set it to 16 or more random characters}
      # The gNB's own metrics, which carry the radio KPIs that its KPM reports lack. See docs/labs.md.
      JAMWATCH_FEEDS: ${JAMWATCH_FEEDS:-[]}
      JAMWATCH_CELLS: ${JAMWATCH_CELLS:-}
      RMR_SRC_ID: ${XAPP_PY_RUNNER_IP:-10.0.2.20}
      DBAAS_SERVICE_HOST: ${DBAAS_IP:-10.0.2.12}
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - jamwatch-state:/var/lib/jamwatch
    networks:
      ric_network:
        ipv4_address: ${XAPP_PY_RUNNER_IP:-10.0.2.20}

volumes:
  jamwatch-state:
