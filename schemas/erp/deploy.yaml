# yaml-language-server: $schema=schemas/deploy.schema.json
target: ${MYSQL_DSN}
sites:
  - {id: HQ, group: office, source: "sim:sites/hq.db"}
  - {id: 17, group: store, source: "sim:sites/s017.db"}
