version: 1
groups:
  - name: store
    library: APPLIB
    ddl: [source.sql, CLOCK.pf]
    capture: {kind: journal}
    tables:
      - {name: TYPES, shape: history}
      - {name: BEHIND, exclude: [SCAN], shape: history}
      - {name: NAMES, capture: {journal: {name: APPLIB/QSQJRN, exclude_jobs: [123456/QUSER/PURGE]}}}
      - {name: CLOCK, shape: history}
