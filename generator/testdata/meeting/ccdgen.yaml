version: 1
groups:
  - name: store
    library: APPLIB
    ddl: [source.sql]
    site_column: {name: place, type: VARCHAR(8)}
    capture: {sequence: AUD_SEQ}
    tables:
      - {name: A, target: stock, exclude: [N]}
      - {name: A, target: totals, key: [KIND], filter: K = 0}
      - {name: B, capture: {kind: journal}, record_number: rrn, members: all}
      - {name: B, capture: {kind: journal}, record_number: number, members: all, target: b_log, shape: history}
      - {name: C, capture: {kind: scan}, members: all, exclude: [N]}
      - {name: C, capture: {kind: scan}, members: all, target: c_large, filter: N > 100}
  - name: warehouse
    library: APPLIB
    ddl: [source.sql]
    capture: {kind: scan}
    tables:
      - {name: A, target: stock, constants: {place: wh}}
      - {name: C, target: ranged, scope: k < 1000}
      - {name: D, target: ranged, scope: k >= 1000}
